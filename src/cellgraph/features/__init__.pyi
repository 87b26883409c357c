from .declare import Family as Family
from .declare import Feature as Feature
from .declare import Subject as Subject
