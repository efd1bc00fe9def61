package dev.millrace.gpu;

import dev.millrace.gpu.internal.device.ColumnCopy;
import dev.millrace.gpu.internal.device.Form;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Padding;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/**
 * How a column becomes arrays on a device. Immutable. Types are kept unless {@link #as} says otherwise, except that int16
 * arrives as int32.
 */
public interface DeviceColumn {
    /** One dense array: of numbers, codes, counts of a time unit, sparse vectors, or lists that have one length. */
    static DeviceColumn of(String column) {
        return new ColumnCopy(column, new Form.Dense());
    }

    /** One array of shape [rows, width] that has these columns side by side. It is float32 unless cast. */
    static DeviceColumn stack(String name, List<String> columns) {
        if (columns.isEmpty()) {
            throw new IllegalArgumentException("stack needs at least one column");
        }
        return new ColumnCopy(name, List.copyOf(columns), new Form.Stacked(), ElementType.FLOAT32, null, null, false);
    }

    /** Padded values, with {@code <column>_length} and {@code <column>_mask}. A missing row has length 0. */
    static DeviceColumn padded(String column, Padding padding) {
        return new ColumnCopy(column, new Form.Padded(padding));
    }

    /** All rows' values end to end, with {@code <column>_offsets}, which has one more entry than there are rows. */
    static DeviceColumn packed(String column) {
        return new ColumnCopy(column, new Form.EndToEnd());
    }

    /** Sparse vectors as one COO matrix. */
    static DeviceColumn coo(String column) {
        return new ColumnCopy(column, new Form.Coo());
    }

    /** Images that travel as uint8 [height, width, channels], and arrive as float32 [channels, height, width] from 0 to 1. */
    static DeviceColumn image(String column) {
        return image(column, new float[] {0}, new float[] {1});
    }

    /** Like {@link #image(String)}, less each channel's mean and divided by its standard deviation. */
    static DeviceColumn image(String column, float[] mean, float[] deviation) {
        if (mean.length == 0
                || mean.length != deviation.length
                || IntStream.range(0, mean.length).anyMatch(i -> !(deviation[i] > 0) || !Float.isFinite(mean[i]))) {
            throw new IllegalArgumentException("Each channel needs a mean and a positive deviation, got "
                    + Arrays.toString(mean) + " and " + Arrays.toString(deviation));
        }
        return new ColumnCopy(column, new Form.Image(mean.clone(), deviation.clone()));
    }

    /** Casts the values. Going to float32 from a wider float takes the nearest; any other change of a value is an error. */
    DeviceColumn as(ElementType type);

    /** Counts a timestamp in this unit. The default is the unit that the column has when it is first asked for. */
    DeviceColumn in(TimeUnit timeUnit);

    /** Puts this in place of a missing value, which is otherwise an error. For NaN, whole numbers become float64. */
    DeviceColumn missingAs(Number value);

    /** Adds the bool array {@code <name>_present}. A missing value is then 0, unless {@link #missingAs} says otherwise. */
    DeviceColumn masked();
}
