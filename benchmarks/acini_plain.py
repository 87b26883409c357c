"""The steps of `cellgraph acini` as a careful script in plain scikit-image and scipy would take them.

It works on each object's own box wherever it can, and skips sizing the nuclei, the graphs and the report.

python -m benchmarks.acini_plain STACK.tif Z_STEP PIXEL_SIZE NUCLEUS_DIAMETER
"""

import sys

import numpy as np
import tifffile
from scipy import ndimage
from skimage import feature, filters, measure, segmentation

BLOCK = 50
LATERAL, BASAL, NUCLEI = range(3)


def binarised(channel):
    mask = np.zeros(channel.shape, bool)
    for z, plane in enumerate(channel):
        blurred = ndimage.gaussian_filter(plane.astype(np.float32), 1)
        edges = filters.sobel(blurred)
        edges = edges > 8 * np.median(edges[::4, ::4])
        for y in range(0, plane.shape[0], BLOCK):
            for x in range(0, plane.shape[1], BLOCK):
                block = np.s_[y : y + BLOCK, x : x + BLOCK]
                if edges[block].any():
                    mask[z][block] = blurred[block] > filters.threshold_otsu(blurred[block])
    return mask


def parted(mask, spacing, size):
    depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(mask, spacing), 0.15 * size / spacing)
    window = np.ones(np.round(0.8 * size / spacing).astype(int) | 1, bool)
    peaks = feature.peak_local_max(depth, footprint=window, threshold_abs=size / 8, exclude_border=False)
    markers = np.zeros(mask.shape, np.int32)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    return segmentation.watershed(-depth, markers, mask=mask)


def section_features(inside, masks, pixel):
    region = measure.regionprops(inside.astype(np.uint8))[0]
    y, x = np.indices(inside.shape) - np.reshape(region.centroid, (2, 1, 1))
    radii, rays = np.hypot(y, x), np.degrees(np.arctan2(y, x)).astype(int)
    band = inside & (ndimage.distance_transform_edt(np.pad(inside, 1))[1:-1, 1:-1] * pixel <= 3)
    lateral, basal, nuclei = masks & inside
    lumen = radii[nuclei].min(initial=radii.max())
    return [
        *(region.axis_minor_length / region.axis_major_length, np.pi * lumen**2 / region.area),
        *(len(np.unique(rays[marker & band])) / 360 for marker in (basal, lateral)),
        *((radii[basal] <= share * radii[inside].max()).sum() for share in (0.3, 0.4, 0.5, 0.6, 0.7)),
        *((basal & ~band).sum(), (basal & lateral).sum(), (lateral & ~band & (radii > lumen)).sum()),
    ]


def measure_stack(path, spacing, diameter):
    masks = np.stack([binarised(channel) for channel in tifffile.imread(path)])
    closed = ndimage.grey_closing(
        masks.any(axis=0).view(np.uint8), np.round(diameter / spacing).astype(int) | 1
    )
    pieces = ndimage.label(np.stack([ndimage.binary_fill_holes(plane) for plane in closed]))[0]
    rows = []
    for number, box in enumerate(ndimage.find_objects(pieces), 1):
        piece, stains = pieces[box] == number, masks[(slice(None), *box)]
        if piece.sum() * spacing.prod() < 2 * diameter**3:
            continue
        for acinus in measure.regionprops(parted(piece, spacing, 4 * diameter)):
            own, body = stains[(slice(None), *acinus.slice)], acinus.image
            nuclei = parted(own[NUCLEI] & body, spacing, diameter).max()
            if nuclei >= 4:
                z = body.sum(axis=(1, 2)).argmax()
                surface = measure.mesh_surface_area(
                    *measure.marching_cubes(np.pad(body, 1), spacing=spacing)[:2]
                )
                rows.append(
                    [nuclei, acinus.area, surface, *section_features(body[z], own[:, z], spacing[-1])]
                )
    return rows


if __name__ == "__main__":
    step, pixel, diameter = map(float, sys.argv[2:])
    print(f"Measured {len(measure_stack(sys.argv[1], np.array([step, pixel, pixel]), diameter))} acini.")
