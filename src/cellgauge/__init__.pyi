from .core.errors import Cancelled as Cancelled
from .core.errors import InputError as InputError
from .core.image import Image as Image
from .core.reference import Reference as Reference
from .io.images import read_image as read_image
from .io.labels import read_labels as read_labels
from .io.labels import write_labels as write_labels
from .io.sources import list_images as list_images
from .measurements.table import measure as measure
from .metrics.evaluation import Evaluation as Evaluation
from .metrics.evaluation import evaluate as evaluate
from .recipe.calls import segment as segment
from .recipe.calls import split as split
from .recipe.recipe import Recipe as Recipe
from .simulation.field import simulate as simulate
from .simulation.whole_cells import simulate_whole_cells as simulate_whole_cells
from .study.comparison import compare as compare
from .study.learning import learn as learn
from .study.tuning import tune as tune

__version__: str
