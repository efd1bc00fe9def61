package dev.millrace.gpu;

import dev.millrace.gpu.internal.ElementTypes;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Padding;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a column becomes arrays on a device. Immutable. Types are kept unless {@link #as} says otherwise, except that int16
 * arrives as int32.
 */
public final class DeviceColumn {
    final String name;
    final List<String> sources;
    final Form form;
    final @Nullable ElementType element;
    final @Nullable TimeUnit unit;
    final @Nullable Number fill;
    final boolean masked;

    private DeviceColumn(
            String name,
            List<String> sources,
            Form form,
            @Nullable ElementType element,
            @Nullable TimeUnit unit,
            @Nullable Number fill,
            boolean masked) {
        this.name = name;
        this.sources = sources;
        this.form = form;
        this.element = element;
        this.unit = unit;
        this.fill = fill;
        this.masked = masked;
    }

    private DeviceColumn(String column, Form form) {
        this(column, List.of(column), form, null, null, null, false);
    }

    /** One dense array: of numbers, codes, counts of a time unit, sparse vectors, or lists that have one length. */
    public static DeviceColumn of(String column) {
        return new DeviceColumn(column, new Form.Dense());
    }

    /** One array of shape [rows, width] that has these columns side by side. It is float32 unless cast. */
    public static DeviceColumn stack(String name, List<String> columns) {
        if (columns.isEmpty()) {
            throw new IllegalArgumentException("stack needs at least one column");
        }
        return new DeviceColumn(name, List.copyOf(columns), new Form.Stacked(), ElementType.FLOAT32, null, null, false);
    }

    /** Padded values, with {@code <column>_length} and {@code <column>_mask}. A missing row has length 0. */
    public static DeviceColumn padded(String column, Padding padding) {
        return new DeviceColumn(column, new Form.Padded(padding));
    }

    /** All rows' values end to end, with {@code <column>_offsets}, which has one more entry than there are rows. */
    public static DeviceColumn packed(String column) {
        return new DeviceColumn(column, new Form.EndToEnd());
    }

    /** Sparse vectors as one COO matrix. */
    public static DeviceColumn coo(String column) {
        return new DeviceColumn(column, new Form.Coo());
    }

    /** Images that travel as uint8 [height, width, channels], and arrive as float32 [channels, height, width] from 0 to 1. */
    public static DeviceColumn image(String column) {
        return image(column, new float[] {0}, new float[] {1});
    }

    /** Like {@link #image(String)}, less each channel's mean and divided by its standard deviation. */
    public static DeviceColumn image(String column, float[] mean, float[] deviation) {
        if (mean.length == 0
                || mean.length != deviation.length
                || IntStream.range(0, mean.length).anyMatch(i -> !(deviation[i] > 0) || !Float.isFinite(mean[i]))) {
            throw new IllegalArgumentException("Each channel needs a mean and a positive deviation, got "
                    + Arrays.toString(mean) + " and " + Arrays.toString(deviation));
        }
        return new DeviceColumn(column, new Form.Image(mean.clone(), deviation.clone()));
    }

    /** Casts the values. Going to float32 from a wider float takes the nearest; any other change of a value is an error. */
    public DeviceColumn as(ElementType type) {
        refuse(form instanceof Form.Image, "as");
        return new DeviceColumn(name, sources, form, ElementTypes.held(type), unit, fill, masked);
    }

    /** Counts a timestamp in this unit. The default is the unit that the column has when it is first asked for. */
    public DeviceColumn in(TimeUnit timeUnit) {
        refuse(!(form instanceof Form.Dense), "in");
        return new DeviceColumn(
                name, sources, form, element, new ColumnType.Timestamp(timeUnit, null).unit(), fill, masked);
    }

    /** Puts this in place of a missing value, which is otherwise an error. For NaN, whole numbers become float64. */
    public DeviceColumn missingAs(Number value) {
        refuse(!(form instanceof Form.Dense || form instanceof Form.Stacked), "missingAs");
        return new DeviceColumn(name, sources, form, element, unit, value, masked);
    }

    /** Adds the bool array {@code <name>_present}. A missing value is then 0, unless {@link #missingAs} says otherwise. */
    public DeviceColumn masked() {
        refuse(form instanceof Form.Coo, "masked");
        return new DeviceColumn(name, sources, form, element, unit, fill != null ? fill : (Number) 0, true);
    }

    /** Returns the names of the arrays that it gives. */
    List<String> arrays() {
        return Stream.of(
                        Stream.of(""),
                        form.suffixes().stream(),
                        masked ? Stream.of(Upload.PRESENT) : Stream.<String>empty())
                .flatMap(suffixes -> suffixes)
                .map(suffix -> name + suffix)
                .toList();
    }

    private void refuse(boolean misplaced, String setting) {
        if (misplaced) {
            throw new IllegalStateException(setting + " does not apply to the form that \"" + name + "\" was given");
        }
    }
}
