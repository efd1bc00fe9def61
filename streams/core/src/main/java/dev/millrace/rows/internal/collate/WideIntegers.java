package dev.millrace.rows.internal.collate;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.rows.internal.storage.Storage;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Finds whole numbers that a float64 may not hold, such as 64-bit ids. A column that has them must not widen for one fraction. */
public final class WideIntegers {
    private static final long LARGEST_EXACT = 1L << 53;

    private WideIntegers() {}

    static boolean areIn(Storage vector) {
        if (vector instanceof ListStorage list) {
            return areIn(list.items());
        }
        if (vector instanceof DenseStorage dense
                && dense.type() instanceof ColumnType.Dense
                && dense.array() instanceof long[] numbers) {
            for (long number : numbers) {
                if (isWide(number)) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Whether fewer of these values would be refused as int64 than as float64. In a tie, the type of the earlier one wins. */
    static boolean outweighFractions(@Nullable Object[] values) {
        int[] votes = Arrays.stream(values)
                .mapToInt(value -> value instanceof Long whole && isWide(whole)
                        ? 1
                        : value instanceof Number number && number.doubleValue() != Math.rint(number.doubleValue())
                                ? -1
                                : 0)
                .filter(vote -> vote != 0)
                .toArray();
        int lead = Arrays.stream(votes).sum();
        return lead > 0 || (lead == 0 && votes.length > 0 && votes[0] > 0);
    }

    private static boolean isWide(long number) {
        return number > LARGEST_EXACT || number < -LARGEST_EXACT;
    }
}
