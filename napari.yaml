name: napari-cellgauge
display_name: cellgauge
visibility: public
categories: [Segmentation, Annotation, Measurement]
contributions:
  commands:
    - id: napari-cellgauge.segment
      title: Segment cells
      python_name: cellgauge.widgets.segment.dock:SegmentDock
    - id: napari-cellgauge.metrics
      title: Score a mask against a reference
      python_name: cellgauge.widgets.metrics.dock:MetricsDock
    - id: napari-cellgauge.reference
      title: Draw or correct a reference
      python_name: cellgauge.widgets.reference.dock:ReferenceDock
    - id: napari-cellgauge.compare
      title: Compare and tune methods
      python_name: cellgauge.widgets.compare.dock:CompareDock
    - id: napari-cellgauge.images
      title: Choose among the images of a file or folder
      python_name: cellgauge.widgets.images.dock:ImagesDock
    - id: napari-cellgauge.read_image
      title: Open a microscope's file with its channels and scale
      python_name: cellgauge.widgets.images.reader:image_reader
    - id: napari-cellgauge.experiment
      title: Run a recipe on a folder, and check the results
      python_name: cellgauge.widgets.experiment.dock:ExperimentDock
    - id: napari-cellgauge.simulated_sample
      title: Open a simulated field with its truth
      python_name: cellgauge.widgets.samples:simulated_field
    - id: napari-cellgauge.u2os_sample
      title: Download U2OS nuclei with their reference
      python_name: cellgauge.widgets.samples:u2os_nuclei
    - id: napari-cellgauge.nih3t3_sample
      title: Download NIH3T3 nuclei with their reference
      python_name: cellgauge.widgets.samples:nih3t3_nuclei
    - id: napari-cellgauge.spread_sample
      title: Open simulated spread cells with their truth
      python_name: cellgauge.widgets.samples:spread_cells
    - id: napari-cellgauge.read_labels
      title: Open labels, ImageJ ROIs or QuPath GeoJSON
      python_name: cellgauge.widgets.files:labels_reader
    - id: napari-cellgauge.write_labels
      title: Save labels with their origins and complete regions
      python_name: cellgauge.widgets.files:save_labels
  readers:
    # A bare *.tif or *.png would make napari ask which reader to use for every image.
    - command: napari-cellgauge.read_labels
      filename_patterns:
        - "*.roi"
        - "*.zip"
        - "*.geojson"
        - "*.geojson.gz"
        - "*.json"
        - "*_labels.tif"
        - "*_labels.tiff"
        - "*_labels.png"
        - "*_mask.tif"
        - "*_mask.tiff"
        - "*_mask.png"
        - "*_masks.tif"
        - "*_masks.tiff"
        - "*_masks.png"
    - command: napari-cellgauge.read_image
      filename_patterns: ["*.czi", "*.nd2", "*.lif", "*.zarr", "*.ome.tif", "*.ome.tiff"]
      accepts_directories: true
  writers:
    - command: napari-cellgauge.write_labels
      display_name: labels, ImageJ ROIs or QuPath GeoJSON
      layer_types: [labels]
      filename_extensions: [.tif, .tiff, .png, .zip, .geojson]
  sample_data:
    - {command: napari-cellgauge.simulated_sample, key: simulated, display_name: Simulated nuclei}
    - {command: napari-cellgauge.spread_sample, key: spread, display_name: Simulated spread cells}
    - {command: napari-cellgauge.u2os_sample, key: u2os, display_name: U2OS nuclei (Coelho et al.)}
    - {command: napari-cellgauge.nih3t3_sample, key: nih3t3, display_name: NIH3T3 nuclei (Coelho et al.)}
  widgets:
    - {command: napari-cellgauge.segment, display_name: Segment, tabify: true}
    - {command: napari-cellgauge.metrics, display_name: Metrics, tabify: true}
    - {command: napari-cellgauge.reference, display_name: Reference, tabify: true}
    - {command: napari-cellgauge.compare, display_name: Compare, tabify: true}
    - {command: napari-cellgauge.experiment, display_name: Experiment, tabify: true}
    - {command: napari-cellgauge.images, display_name: Images, tabify: true}
  menus:
    napari/layers/segment:
      - command: napari-cellgauge.segment
      - command: napari-cellgauge.compare
      - command: napari-cellgauge.experiment
    napari/layers/measure:
      - command: napari-cellgauge.metrics
    napari/layers/annotate:
      - command: napari-cellgauge.reference
