"""The methods. Each is its settings, an accumulate step and a read-out."""

from nearsay.methods.beagle import Beagle
from nearsay.methods.dvrs import Dvrs
from nearsay.methods.index import Indexing
from nearsay.methods.method import Method
from nearsay.methods.ri import RandomIndexing
from nearsay.methods.spectral import Spectral

METHODS: dict[str, type[Method]] = {
    method.name: method for method in (Spectral, Dvrs, RandomIndexing, Beagle, Indexing)
}
