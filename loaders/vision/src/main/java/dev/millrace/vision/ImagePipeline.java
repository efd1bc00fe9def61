package dev.millrace.vision;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.streams.RandomFunction;
import dev.millrace.streams.RowFunction;
import dev.millrace.vision.internal.Decoder;
import dev.millrace.vision.internal.Encoded;
import dev.millrace.vision.internal.Header;
import dev.millrace.vision.internal.Raster;
import dev.millrace.vision.internal.shards.TarShard;
import java.nio.FloatBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Applies transforms to one column of each row, and passes the others on. Immutable. Give it to {@code augment}, or to
 * {@code map} if nothing in it is random.
 *
 * <pre>{@code
 * DataLoader.from(ImageFolder.of(path)).augment(42, ImagePipeline.of(randomResizedCrop(224), toTensor()))
 * }</pre>
 *
 * <p>The column holds a {@link Path}, a file's bytes, Hugging Face's struct of them, or a uint8 tensor. Rows may be maps, records, {@link Row}s, or just that value.
 */
public final class ImagePipeline
        implements RandomFunction<Object, Map<String, Object>>, RowFunction<Object, Map<String, Object>> {
    static final String IMAGE = "image";
    static final String LABEL = "label";

    private static final RandomGenerator NOT_RANDOM = () -> {
        throw new IllegalStateException(
                "a transform is random, so give the pipeline to augment(seed, ...) and not to map");
    };

    private final Transform transform;
    private final String image;
    private final @Nullable String boxes;
    private final List<String> masks;

    private ImagePipeline(Transform transform, String image, @Nullable String boxes, List<String> masks) {
        this.transform = transform;
        this.image = image;
        this.boxes = boxes;
        this.masks = masks;
    }

    /** With no transform, it only decodes. */
    public static ImagePipeline of(Transform... steps) {
        return new ImagePipeline(Transform.compose(steps), IMAGE, null, List.of());
    }

    /** Names the image's column. The default is {@code image}. */
    public ImagePipeline image(String column) {
        return new ImagePipeline(transform, column, boxes, masks);
    }

    /** Names a column of [boxes, 4] numbers: left, top, right and bottom, in pixels of the upright image. */
    public ImagePipeline boxes(String column) {
        return new ImagePipeline(transform, image, column, masks);
    }

    /** Names columns of masks, as files of indices or uint8 tensors. They come out as uint8 [height, width]. */
    public ImagePipeline masks(String... columns) {
        return new ImagePipeline(transform, image, boxes, List.of(columns));
    }

    /** Returns a function for {@code flatMap} that gives a row for each crop, after this pipeline and before {@code then}. */
    public RowFunction<Object, List<Map<String, Object>>> crops(
            Function<Sample, List<Sample>> crops, Transform... then) {
        Transform after = Transform.compose(then);
        return row -> run(
                row,
                sample -> crops.apply(transform.apply(sample, NOT_RANDOM)).stream()
                        .map(crop -> after.apply(crop, NOT_RANDOM))
                        .toList());
    }

    @Override
    public Map<String, Object> apply(Object row) {
        return apply(row, NOT_RANDOM);
    }

    @Override
    public Map<String, Object> apply(Object row, RandomGenerator random) {
        return run(row, sample -> List.of(transform.apply(sample, random))).get(0);
    }

    private List<Map<String, Object>> run(Object row, Function<Sample, List<Sample>> steps) {
        Map<String, Object> columns = columnsOf(row);
        try {
            Image picture = imageOf(columns, image);
            Sample sample = new Sample(
                    picture,
                    boxes == null ? List.of() : boxesOf(require(columns, boxes)),
                    masks.stream()
                            .<Pixels>map(mask -> maskOf(columns, mask, picture))
                            .toList());
            return steps.apply(sample).stream()
                    .map(result -> replace(columns, result))
                    .toList();
        } catch (DataException e) {
            Object name = row instanceof ImageFolder.ImageFile file
                    ? file.file()
                    : columns.get(image) instanceof Path path ? path : columns.get(TarShard.KEY);
            throw name == null ? e : new DataException(name + ": " + e.getMessage(), e);
        }
    }

    private Map<String, Object> replace(Map<String, Object> columns, Sample sample) {
        Map<String, Object> result = new HashMap<>(columns);
        result.put(image, sample.image().toTensor());
        if (boxes != null) {
            FloatBuffer numbers = FloatBuffer.allocate(4 * sample.boxes().size());
            sample.boxes()
                    .forEach(box -> numbers.put(box.left())
                            .put(box.top())
                            .put(box.right())
                            .put(box.bottom()));
            result.put(boxes, Tensor.of(numbers.array(), sample.boxes().size(), 4));
        }
        for (int i = 0; i < masks.size(); i++) {
            Raster mask = Raster.of(sample.masks().get(i));
            result.put(masks.get(i), Tensor.uint8(mask.packed(), mask.height, mask.width));
        }
        return result;
    }

    @SuppressWarnings("unchecked") // Collation refuses keys that are not strings.
    private Map<String, Object> columnsOf(Object row) {
        if (row instanceof ImageFolder.ImageFile file) {
            return Map.of(image, file.bytes(), LABEL, file.label());
        }
        if (row instanceof byte[] || row instanceof Tensor || row instanceof Path) {
            return Map.of(image, row);
        }
        return row instanceof Map<?, ?> map
                ? (Map<String, Object>) map
                : (row instanceof Row view
                                ? view
                                : Collator.standard().toRows(List.of(row)).get(0))
                        .toMap();
    }

    private static Object require(Map<String, Object> columns, String name) {
        Object value = columns.get(name);
        if (value == null) {
            throw new DataException("the row has no value for \"" + name + "\"; its columns are " + columns.keySet());
        }
        return value;
    }

    private static Image imageOf(Map<String, Object> columns, String name) {
        Object value = require(columns, name);
        // Hugging Face's image. Its path is data from a file, and so is never opened.
        if (value instanceof Map<?, ?> struct && struct.containsKey("bytes")) {
            if (!(struct.get("bytes") instanceof byte[] bytes)) {
                throw new DataException("\"" + name + "\" has only a path; turn that into a Path in a map");
            }
            return new Encoded(bytes);
        }
        if (value instanceof Path file) {
            return new Encoded(ImageFolder.read(file));
        }
        if (!(value instanceof byte[] || value instanceof Tensor)) {
            throw new DataException("\"" + name + "\" must hold a Path, a file's bytes or a tensor, got a "
                    + value.getClass().getSimpleName());
        }
        return value instanceof byte[] bytes ? new Encoded(bytes) : Raster.of((Tensor) value);
    }

    private static Raster maskOf(Map<String, Object> columns, String name, Image picture) {
        Image mask = imageOf(columns, name);
        List<Long> size = sizeOf(picture);
        try {
            Raster pixels = mask instanceof Encoded encoded
                    ? Decoder.decode(encoded.bytes(), ColorMode.INDICES)
                    : (Raster) mask;
            if (pixels.channels != 1) {
                throw new DataException("a mask must have one channel");
            }
            if (!sizeOf(pixels).equals(size)) {
                throw new DataException("the mask is %d by %d, and its image %d by %d"
                        .formatted(pixels.height, pixels.width, size.get(0), size.get(1)));
            }
            return pixels;
        } catch (DataException e) {
            throw new DataException(
                    "in \"" + name + "\"" + (columns.get(name) instanceof Path file ? " (" + file + ")" : "") + ", "
                            + e.getMessage(),
                    e);
        }
    }

    /** Returns the upright height and width, without decoding. */
    private static List<Long> sizeOf(Image image) {
        if (image instanceof Raster pixels) {
            return List.of((long) pixels.height, (long) pixels.width);
        }
        Header header = Header.of(((Encoded) image).bytes());
        return List.of((long) header.uprightHeight(), (long) header.uprightWidth());
    }

    static List<Box> boxesOf(Object value) {
        if (value instanceof List<?> list && list.stream().allMatch(Box.class::isInstance)) {
            return list.stream().map(Box.class::cast).toList();
        }
        Tensor tensor = (Tensor) requireNonNull(Column.of(new ColumnType.Ragged(ElementType.FLOAT32), List.of(value))
                .get(0));
        float[] numbers = tensor.toFloatArray();
        if (numbers.length > 0 && (tensor.shape().length != 2 || tensor.shape()[1] != 4)) {
            throw new DataException("boxes must have the shape [boxes, 4], got " + Arrays.toString(tensor.shape()));
        }
        return IntStream.range(0, numbers.length / 4)
                .mapToObj(i -> new Box(numbers[4 * i], numbers[4 * i + 1], numbers[4 * i + 2], numbers[4 * i + 3]))
                .toList();
    }
}
