"""Writes the tests' images, and what torchvision makes of them. Needs torchvision, Pillow and scikit-image.

The photographs come with scikit-image: Eileen Collins by NASA (public domain), and coffee by Rachel Michetti (CC0).
"""
import io
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
import skimage
import torch
import torchvision.transforms.v2.functional as F
from PIL import Image, ImageOps
from torchvision.transforms import InterpolationMode as Mode

samples = ZipFile(Path(__file__).with_name("samples.zip"), "w")


def save(name, image, kind="png", **options):
    if isinstance(image, torch.Tensor):
        image = F.to_pil_image(image)
    file = io.BytesIO()
    image.save(file, kind, **options)
    samples.writestr(ZipInfo(name), file.getvalue(), ZIP_DEFLATED)
    return Image.open(file)


LINEAR, FILL = Mode.BILINEAR, [10, 20, 30]
OPERATIONS = {
    "centerCrop": lambda x: F.center_crop(x, [21, 30]),
    "centerCropLarger": lambda x: F.center_crop(x, [41, 31]),
    "tenCrop": lambda x: torch.cat(F.ten_crop(x, [7, 9]), 1),
    "tenCropVertical": lambda x: torch.cat(F.ten_crop(x, [7, 9], vertical_flip=True), 1),
    "flipHorizontal": F.horizontal_flip,
    "flipVertical": F.vertical_flip,
    "padConstant": lambda x: F.pad(x, [1, 2, 3, 4], FILL),
    "padEdge": lambda x: F.pad(x, [3, 2], padding_mode="edge"),
    "padReflect": lambda x: F.pad(x, [3], padding_mode="reflect"),
    "padSymmetric": lambda x: F.pad(x, [3], padding_mode="symmetric"),
    "posterize": lambda x: F.posterize(x, 3),
    "solarize": lambda x: F.solarize(x, 100),
    "invert": F.invert,
    "equalize": F.equalize,
    "nearest": lambda x: F.resize(x, [24, 32], Mode.NEAREST_EXACT),
    "brightness": lambda x: F.adjust_brightness(x, 1.4),
    "contrast": lambda x: F.adjust_contrast(x, 0.6),
    "saturation": lambda x: F.adjust_saturation(x, 1.7),
    "hue": lambda x: F.adjust_hue(x, -0.2),
    "color": lambda x: F.adjust_saturation(x, 0.3),
    "sharpness": lambda x: F.adjust_sharpness(x, 1.9),
    "grayscale": F.rgb_to_grayscale,
    "autoContrast": lambda x: F.autocontrast(x // 2),
    "autoContrastCutoff": lambda x: ImageOps.autocontrast(F.to_pil_image(x), 5, ignore=[0, 1]),
    "shrink": lambda x: F.resize(x, [26]),
    "shrinkThreefold": lambda x: F.resize(x, [13, 17]),
    "shrinkSixfold": lambda x: F.resize(x, [6, 8]),
    "enlarge": lambda x: F.resize(x, [50, 61]),
    "cubic": lambda x: F.resize(x, [25, 60], Mode.BICUBIC),
    "area": lambda x: torch.nn.functional.interpolate(x[None].float(), [12, 16], mode="area")[0].round().byte(),
    "resizedCrop": lambda x: F.resized_crop(x, 0, 6, 36, 36, [25, 25]),
    "rotate": lambda x: F.rotate(x, 25, LINEAR),
    "rotateNearest": lambda x: F.rotate(x, -40, fill=FILL),
    "rotateExpand": lambda x: F.rotate(x, 25, LINEAR, expand=True),
    "rotateQuarter": lambda x: F.rotate(x, 90, LINEAR, expand=True),
    "rotateAbout": lambda x: F.rotate(x, 25, LINEAR, center=[10, 30]),
    "affine": lambda x: F.affine(x, 15, [6, -9], 1.2, [10, -5], LINEAR, FILL),
    "perspective": lambda x: F.perspective(x, [[0, 0], [47, 0], [47, 35], [0, 35]], [[3, 3], [44, 3], [44, 32], [3, 32]]),
    "perspectiveSkewed": lambda x: F.perspective(x, [[0, 0], [47, 0], [47, 35], [0, 35]], [[1, 2], [44, 4], [42, 29], [7, 34]]),
}

for photo, pixels in {"astronaut": skimage.data.astronaut()[30:210, 110:350], "coffee": skimage.data.coffee()[:396, 40:568]}.items():
    small = Image.fromarray(pixels).resize((48, 36), Image.LANCZOS)
    save(f"{photo}/original", small)
    for name, operation in OPERATIONS.items():
        save(f"{photo}/{name}", operation(F.pil_to_tensor(small)))


def save_with_expected(name, image, kind, **options):
    upright = ImageOps.exif_transpose(save(f"files/{name}", image, kind, **options)).convert("RGBA")
    save(f"expected/{name}", Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB"))


small = small.resize((24, 18))
for orientation in range(1, 9):
    exif = Image.Exif()
    exif[0x0112] = orientation
    for kind in ["jpeg", "png", "webp", "tiff"] if orientation == 6 else ["jpeg", "tiff"]:
        save_with_expected(f"orientation{orientation}.{kind}", small, kind, exif=exif)
save("expected/broken-exif.jpg", save("files/broken-exif.jpg", small, "jpeg", exif=b"Exif\0\0MM\0*\xff\xff\xff\xf0junk").convert("RGB"))
save_with_expected("progressive.jpg", small, "jpeg", progressive=True)
for mode, kind in [("CMYK", "jpeg"), ("L", "jpeg"), ("P", "png"), ("1", "png"), ("P", "gif"), ("RGB", "bmp"), ("P", "bmp"), ("RGB", "webp")]:
    save_with_expected(f"{mode}.{kind}", small.convert(mode), kind)
save_with_expected("lossless.webp", small, "webp", lossless=True)
for mode in ["RGBA", "LA"]:
    clear = small.convert(mode)
    clear.putalpha(90)
    save_with_expected(f"{mode}.png", clear, "png")
clear = small.convert("RGBA")
clear.putalpha(Image.linear_gradient("L").resize(small.size))
save_with_expected("RGBA.webp", clear, "webp", lossless=True)
save_with_expected("RGBA.tiff", clear, "tiff")
for kind in ["png", "gif"]:
    save_with_expected(f"transparent.{kind}", small.quantize(4), kind, transparency=1)
for mode, compression in [("L", "raw"), ("1", "group4"), ("P", "packbits"), ("RGB", "tiff_lzw"), ("CMYK", "tiff_adobe_deflate")]:
    save_with_expected(f"{mode}.tiff", small.convert(mode), "tiff", compression=compression)
save_with_expected("LA.tiff", clear.convert("LA"), "tiff")
save_with_expected("RGBX.tiff", Image.frombytes("RGBX", small.size, clear.tobytes()), "tiff")
save_with_expected("transparent-grey.png", small.convert("L").point(lambda level: level // 64 * 64), "png", transparency=64)
save("floats.tiff", small.convert("F"), "tiff")
save("grey.png", Image.fromarray(np.array([[0, 39, 128, 255]], "uint8")))
save("sixteen.png", Image.fromarray(np.array([[0, 255, 32896, 65535]], "uint16")))
mask = Image.fromarray(np.array([[0, 20, 255]], "uint8")).convert("P")
mask.putpalette([(7 * i) % 256 for i in range(768)])
save("mask.png", mask)
save("large.jpg", Image.fromarray(skimage.data.astronaut()[:256, 100:356]), "jpeg", quality=70)
samples.close()
