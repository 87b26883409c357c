from .finding import Embryo as Embryo
from .finding import find_embryos as find_embryos
from .network import GeneNetwork as GeneNetwork
from .network import gene_network as gene_network
from .workflow import EmbryoStudy as EmbryoStudy
from .workflow import embryo_networks as embryo_networks
