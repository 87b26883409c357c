"""What the networks' inputs and outputs mean. Training and inference both read it from here."""

import numpy as np

# Images are resampled until a typical nucleus is this many pixels across.
DIAMETER = 12.0
# The nucleus network writes one value per STRIDE x STRIDE pixels. Inputs are a multiple of BLOCK in size.
STRIDE = 2
BLOCK = 16

# Its maps: logits of "a centre is here" and "inside a nucleus", the way to the centre in map cells, and types.
CENTRE, INSIDE, TO_ROW, TO_COLUMN, FIRST_TYPE = range(5)
NUCLEUS_TYPES = ("lymphocyte", "tumour", "stromal")

# The size network gives each block a probability for each of these diameters, then one for "none of them".
SIZES_PER_OCTAVE = 4
SIZES = 4.5 * 2 ** (np.arange(3 * SIZES_PER_OCTAVE + 1) / SIZES_PER_OCTAVE)
