from .api import edit as edit
from .api import load as load
from .api import load_vectors as load_vectors
from .api import train as train
from .base.errors import InputError as InputError
from .base.errors import LedgerError as LedgerError
from .base.errors import NearsayError as NearsayError
from .base.errors import NearsayWarning as NearsayWarning
from .base.errors import SettingError as SettingError
from .base.errors import StoreError as StoreError
from .base.errors import UnknownWordError as UnknownWordError
from .evaluate.analogies import evaluate_analogies as evaluate_analogies
from .evaluate.choices import evaluate_choices as evaluate_choices
from .evaluate.pairs import evaluate_pairs as evaluate_pairs
from .model.model import Model as Model
from .tasks.contexts import context_matrix as context_matrix
from .tasks.contexts import cooccurrence as cooccurrence
from .tasks.contexts import explain as explain
from .tasks.contexts import fill_in as fill_in
from .tasks.drift import drift as drift
from .tasks.lexicon import lexicon as lexicon
from .tasks.phrases import find_phrases as find_phrases
from .tasks.plot import plot as plot
from .tasks.synonyms import synonyms as synonyms
from .tasks.synonyms import write_synonyms as write_synonyms
from .vectors.keyed import Vectors as Vectors

__version__: str
