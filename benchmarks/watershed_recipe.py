"""The usual way to find nuclei with scikit-image, as the peer of our methods."""

import numpy as np
from scipy import ndimage
from skimage import color, feature, filters, measure, segmentation


def recipe(pixels, diameter, *, brightfield, spacing=None):
    """Blur, Otsu, fill holes, distance map, peaks and watershed. Returns the labels and their centres."""
    spacing = np.ones(2) if spacing is None else np.array(spacing)
    if pixels.ndim > len(spacing):
        pixels = color.rgb2hed(pixels[..., :3])[..., 0] if brightfield else color.rgb2gray(pixels[..., :3])
    elif brightfield:
        pixels = pixels.max() - pixels
    blurred = filters.gaussian(pixels, diameter / 10 / spacing)
    mask = ndimage.binary_fill_holes(blurred > filters.threshold_otsu(blurred))
    pieces = ndimage.label(mask)[0]
    mask &= (np.bincount(pieces.ravel()) >= 0.15 * np.prod(diameter / spacing))[pieces]
    depth = filters.gaussian(ndimage.distance_transform_edt(mask, spacing), diameter / 15 / spacing)
    window = np.ones(2 * np.rint(0.4 * diameter / spacing).astype(int) + 1)
    peaks = feature.peak_local_max(depth, footprint=window, threshold_abs=0, exclude_border=False)
    markers = np.zeros(mask.shape, bool)
    markers[tuple(peaks.T)] = True
    labels = segmentation.watershed(-depth, ndimage.label(markers)[0], mask=mask)
    centres = [region.centroid for region in measure.regionprops(labels)]
    return labels, np.reshape(centres, (-1, labels.ndim))
