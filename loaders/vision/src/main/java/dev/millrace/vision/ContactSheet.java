package dev.millrace.vision;

import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import dev.millrace.vision.internal.Canvas;
import dev.millrace.vision.internal.Colors;
import dev.millrace.vision.internal.Geometry;
import dev.millrace.vision.internal.OpenCv;
import dev.millrace.vision.internal.Raster;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A batch's images side by side, each with its label and boxes. Immutable. Floats are stretched to the visible range. */
public final class ContactSheet {
    private static final int MAX_IMAGES = 256;
    private static final int ACROSS = 6;
    private static final int SIDE = 160;
    private static final int LINE = 14;
    private static final int MAX_LINES = 8;
    private static final int GAP = 6;
    private static final int[] BOX_COLOUR = {0, 255, 60};

    private final Rows rows;
    private final String image;
    private final String label;
    private final List<String> classes;
    private final String boxes;

    private ContactSheet(Rows rows, String image, String label, List<String> classes, String boxes) {
        this.rows = rows;
        this.image = image;
        this.label = label;
        this.classes = classes;
        this.boxes = boxes;
    }

    /** Shows the first 256 rows' {@code image}, with {@code label} and {@code boxes} if there are such columns. */
    public static ContactSheet of(Rows rows) {
        return new ContactSheet(rows, ImagePipeline.IMAGE, ImagePipeline.LABEL, List.of(), "boxes");
    }

    /** Names the three columns. */
    public ContactSheet columns(String imageColumn, String labelColumn, String boxesColumn) {
        return new ContactSheet(rows, imageColumn, labelColumn, classes, boxesColumn);
    }

    /** Shows these names in place of the labels' numbers. */
    public ContactSheet classes(List<String> names) {
        return new ContactSheet(rows, image, label, List.copyOf(names), boxes);
    }

    public byte[] toPng() {
        int count = Math.min(rows.size(), MAX_IMAGES);
        List<List<String>> captions = rows.subList(0, count).stream()
                .map(row -> wrap(rows.schema().has(label) ? caption(row.get(label)) : ""))
                .toList();
        int height =
                SIDE + GAP + LINE * captions.stream().mapToInt(List::size).max().orElse(1);
        Raster sheet = Raster.blank(
                Math.max(1, (count + ACROSS - 1L) / ACROSS * height),
                Math.max(1, Math.min(count, ACROSS) * (SIDE + GAP)),
                3);
        Arrays.fill(sheet.data, (byte) 255);
        for (int i = 0; i < count; i++) {
            Raster tile = tile(rows.get(i));
            int top = i / ACROSS * height;
            int left = i % ACROSS * (SIDE + GAP);
            sheet.paste(tile, top + SIDE - tile.height, left);
            for (int line = 0; line < captions.get(i).size(); line++) {
                sheet.paste(OpenCv.caption(captions.get(i).get(line), LINE, SIDE), top + SIDE + LINE * line, left);
            }
        }
        return OpenCv.png(sheet);
    }

    public void save(Path png) {
        try {
            Files.write(png, toPng());
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write " + png + ": " + e, e);
        }
    }

    private Raster tile(Row row) {
        Raster pixels =
                row.get(image) instanceof byte[] bytes ? Raster.of(Sample.of(bytes)) : visible(row.getTensor(image));
        double scale = (double) SIDE / Math.max(pixels.height, pixels.width);
        Object drawn = row.schema().has(boxes) ? row.get(boxes) : null;
        Sample sample = new Sample(
                pixels.channels == 3 ? pixels : Colors.grey(pixels, 3),
                drawn == null ? List.of() : ImagePipeline.boxesOf(drawn),
                List.of());
        Sample scaled = Geometry.resize(
                sample,
                (int) Math.max(1, pixels.height * scale),
                (int) Math.max(1, pixels.width * scale),
                scale > 2 ? Interpolation.NEAREST : Interpolation.LINEAR);
        Canvas canvas = Canvas.of(scaled, false);
        for (Box box : scaled.boxes()) {
            int top = Math.round(box.top());
            int left = Math.round(box.left());
            int height = Math.round(box.bottom()) - top;
            int width = Math.round(box.right()) - left;
            for (int side = 0; side < 2 && height > 0 && width > 0; side++) {
                canvas.paint(top + side * (height - 2), left, 2, width, channel -> BOX_COLOUR[channel]);
                canvas.paint(top, left + side * (width - 2), height, 2, channel -> BOX_COLOUR[channel]);
            }
        }
        return (Raster) canvas.image();
    }

    private static Raster visible(Tensor tensor) {
        int[] shape = tensor.shape().length == 2 ? new int[] {tensor.shape()[0], tensor.shape()[1], 1} : tensor.shape();
        if (shape.length != 3) {
            throw new DataException("An image must have two or three dimensions, got " + Arrays.toString(shape));
        }
        boolean planar = shape[2] != 1 && shape[2] != 3;
        int channels = planar ? shape[0] : shape[2];
        double[] values = tensor.toDoubleArray();
        DoubleSummaryStatistics range = tensor.element() == ElementType.UINT8
                ? DoubleStream.of(0, 255).summaryStatistics()
                : Arrays.stream(values).filter(Double::isFinite).summaryStatistics();
        byte[] bytes = new byte[values.length];
        for (int i = 0; i < bytes.length; i++) {
            double value = values[planar ? i % channels * (bytes.length / channels) + i / channels : i];
            bytes[i] = (byte) Math.round(255 * (value - range.getMin()) / (range.getMax() - range.getMin()));
        }
        return Raster.of(planar ? Tensor.uint8(bytes, shape[1], shape[2], channels) : Tensor.uint8(bytes, shape));
    }

    /** Breaks after a comma or at a space where it can. A text that needs too many lines ends in dots. */
    private static List<String> wrap(String text) {
        List<String> lines = new ArrayList<>();
        String rest = text.strip();
        while (lines.isEmpty() || !rest.isEmpty()) {
            int end = Math.min(rest.length(), SIDE);
            while (OpenCv.captionWidth(rest.substring(0, end)) > SIDE) {
                end--;
            }
            if (end < rest.length() && lines.size() == MAX_LINES - 1) {
                lines.add(rest.substring(0, end - 3) + "...");
                break;
            }
            if (end < rest.length()) {
                int comma = rest.lastIndexOf(", ", end - 1) + 1;
                int space = rest.lastIndexOf(' ', end);
                end = comma > 0 ? comma : space > 0 ? space : end;
            }
            lines.add(rest.substring(0, end));
            rest = rest.substring(end).strip();
        }
        return lines;
    }

    /** A soft label shows its two largest shares. */
    private String caption(@Nullable Object value) {
        if (value instanceof Tensor soft && soft.element().isFloating()) {
            double[] shares = soft.toDoubleArray();
            return IntStream.range(0, shares.length)
                    .filter(i -> shares[i] > 0)
                    .boxed()
                    .sorted(Comparator.comparing(i -> -shares[i]))
                    .limit(2)
                    .map(i -> caption(i) + " " + Math.round(100 * shares[i]) + "%")
                    .collect(Collectors.joining(", "));
        }
        return value instanceof Number code && code.longValue() >= 0 && code.longValue() < classes.size()
                ? classes.get(code.intValue())
                : Objects.toString(value, "");
    }
}
