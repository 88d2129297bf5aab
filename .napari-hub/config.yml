labels:
  ontology: EDAM-BIOIMAGING:alpha06
  terms:
    - Cell segmentation
    - Image annotation
    - Fluorescence microscopy
    - 2D image
    - 3D image
    - Time series
