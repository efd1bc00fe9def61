package dev.millrace.gpu.internal.device;

import dev.millrace.rows.ElementType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Notes, as a batch is written for the trainer, whether it has numbers that few models can learn from. */
public final class Extremes {
    /** The square of a larger number is no float32. */
    public static final double LARGEST = 1e19;

    /** A finite number over {@link #LARGEST}, which is always a bad record. */
    public boolean hasTooLarge;
    /** NaN, an infinity or a vast negative number. Those can be meant, as missing values and masks. */
    public boolean hasOdd;

    public static boolean isExtreme(double number) {
        return !(Math.abs(number) <= LARGEST);
    }

    HostArray watching(HostArray array) {
        return !array.element().isFloating()
                ? array
                : new HostArray(array.name(), array.element(), array.shape(), buffer -> {
                    ByteBuffer written =
                            buffer.slice(buffer.position(), array.bytes()).order(ByteOrder.nativeOrder());
                    array.writer().accept(buffer);
                    look(written, array.element());
                });
    }

    private void look(ByteBuffer numbers, ElementType element) {
        boolean single = element == ElementType.FLOAT32;
        for (int at = 0, end = numbers.limit(), step = element.bytes(); at < end; at += step) {
            double number = single ? numbers.getFloat(at) : numbers.getDouble(at);
            if (isExtreme(number)) {
                boolean tooLarge = number > 0 && Double.isFinite(number);
                hasTooLarge |= tooLarge;
                hasOdd |= !tooLarge;
            }
        }
    }
}
