"""The cell size and the channel of the chosen image, measured once in the background."""

from magicgui.widgets import FloatSpinBox
from napari.components import ViewerModel
from napari.layers import Layer

from cellgauge.core.arrays import Array
from cellgauge.core.image import as_image, obvious_channel
from cellgauge.editing.survey import Survey, survey
from cellgauge.imaging.diameter import FALLBACK_DIAMETER
from cellgauge.widgets.common.channels import ChannelChoice
from cellgauge.widgets.common.controls import GETTING_READY
from cellgauge.widgets.common.layers import plane_in_view
from cellgauge.widgets.common.runner import Runner
from cellgauge.widgets.common.warm_up import compile_kernels
from cellgauge.widgets.reference.tool_context import image_plane

_NO_IMAGE = Survey(FALLBACK_DIAMETER, 0.2)


class CellSizeControls:
    """What the tools need to know of the image before the first click.

    Attributes
    ----------
    channel, diameter
        The user's choices; a diameter of 0 takes the measured one.
    runner
        Measures the image and compiles the kernels.
    """

    def __init__(self, viewer: ViewerModel, runner: Runner) -> None:
        self._viewer = viewer
        self._layer: Layer | None = None
        self._survey: Survey | None = None
        self._obvious: int | None = None
        self.runner = runner
        self.channel = ChannelChoice(viewer)
        self.channel.tooltip = "The channel whose edges the tools follow."
        self.diameter = FloatSpinBox(
            label="Diameter",
            max=5000,
            step=1,
            tooltip="The rough diameter of the cells that you draw.",
        )
        self.diameter.native.setDecimals(0)
        self.diameter.native.setSuffix(" px")
        self.diameter.native.setSpecialValueText("auto")
        self.channel.changed.connect(self._start)

    def show_layer(self, layer: Layer | None) -> None:
        """Measure another image."""
        self._layer = layer
        self.channel.show_layer(layer)
        self._start()

    def follow_slider(self, event: object = None) -> None:
        """Measure again if the slider moved to another channel."""
        before = self.channel.value if self.channel.choices else None
        self.channel.follow_slider()
        if self.channel.choices and self.channel.value != before:
            self._start()

    def rgb_channel(self) -> int | None:
        """Return the channel to take from an RGB layer."""
        if self._layer is None or not self._layer.rgb:
            return None
        return self._obvious if self.channel.value is None else self.channel.value

    def measured(self) -> Survey:
        """Return the survey with the user's diameter, making it now if a click comes first."""
        if self._survey is None and self._layer is not None:
            self._keep(survey(self._plane()))
        found = self._survey or _NO_IMAGE
        return found._replace(diameter=self.diameter.value or found.diameter)

    def _start(self) -> None:
        self._survey = self._obvious = None
        self.runner.abandon()
        self.runner.message.say("")
        self.diameter.native.setSpecialValueText("auto")
        if self._layer is None:
            return
        if self._layer.rgb:
            colours = plane_in_view(self._viewer, self._layer)[..., :3]
            self._obvious = obvious_channel(as_image(colours, "YXC"))
            if self.rgb_channel() is None:
                self.runner.message.complain("Choose the channel that shows the cells.")
                return
        plane = self._plane()
        self.runner.submit(lambda: _compile_and_survey(plane), self._keep, GETTING_READY)

    def _plane(self) -> Array:
        return image_plane(self._viewer, self._layer, self.rgb_channel())

    def _keep(self, found: Survey) -> None:
        self._survey = found
        self.diameter.native.setSpecialValueText(f"auto: {found.diameter:.0f} px")


def _compile_and_survey(plane: Array) -> Survey:
    compile_kernels()
    return survey(plane)
