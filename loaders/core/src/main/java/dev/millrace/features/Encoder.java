package dev.millrace.features;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.millrace.internal.Shown;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import java.time.temporal.TemporalAccessor;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A fitted {@link Encoding}. The names of these types and of their components are part of the stored format. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "encoding")
@JsonSubTypes({
    @JsonSubTypes.Type(value = Encoder.Numbers.class, name = "numbers"),
    @JsonSubTypes.Type(value = Encoder.Time.class, name = "time"),
    @JsonSubTypes.Type(value = Encoder.OneHot.class, name = "one-hot"),
    @JsonSubTypes.Type(value = Encoder.Hashed.class, name = "hashed"),
    @JsonSubTypes.Type(value = Encoder.Codes.class, name = "codes"),
    @JsonSubTypes.Type(value = Encoder.Dropped.class, name = "dropped")
})
sealed interface Encoder {
    /** Returns how many of the features are this column's. */
    default int width() {
        return 0;
    }

    /** Writes a value's features, from {@code at} on, into an array of zeros. */
    default void write(@Nullable Object value, float[] features, int at) {}

    default boolean wasNeverMissing() {
        return false;
    }

    String describe();

    /** {@code bound} is the furthest from 0 that a feature gets, or 0 for no limit. */
    record Numbers(
            double[] means,
            double[] deviations,
            boolean scaled,
            boolean flagged,
            @JsonInclude(JsonInclude.Include.NON_DEFAULT) double bound)
            implements Encoder {
        /** In deviations. Far beyond it, one row outweighs thousands in an optimizer's state. */
        static final double USUAL_BOUND = 10;

        @Override
        public int width() {
            return means.length + (flagged ? 1 : 0);
        }

        @Override
        public boolean wasNeverMissing() {
            return !flagged;
        }

        @Override
        public void write(@Nullable Object value, float[] features, int at) {
            double[] numbers = value == null ? null : Values.numbers(value);
            if (numbers != null && numbers.length != means.length) {
                throw new DataException("expected " + means.length + " numbers, got " + numbers.length);
            }
            for (int i = 0; i < means.length; i++) {
                double number = numbers == null ? Double.NaN : numbers[i];
                if (Double.isNaN(number)) {
                    number = means[i];
                    if (flagged) {
                        features[at + means.length] = 1;
                    }
                }
                double feature = scaled ? (number - means[i]) / deviations[i] : number;
                if (Math.abs(feature) > (scaled ? Values.LARGEST : Float.MAX_VALUE)) {
                    throw new DataException(number + " is too large to be a feature");
                }
                features[at + i] = (float) (bound > 0 ? Math.max(-bound, Math.min(bound, feature)) : feature);
            }
        }

        @Override
        public String describe() {
            return (scaled ? "standardised" : "as it is")
                    + (means.length == 1 && scaled
                            ? String.format(Locale.ROOT, " (mean %.4g, deviation %.4g)", means[0], deviations[0])
                            : "")
                    + describeBound()
                    + (flagged ? ", with a missing flag" : "");
        }

        private String describeBound() {
            return bound > USUAL_BOUND ? ", kept within " + (long) bound + " deviations" : "";
        }
    }

    /** {@code ofTimes} is false if it was fitted on numbers, which count seconds. */
    record Time(Numbers seconds, boolean ofTimes) implements Encoder {
        private static final double[] PERIODS = {86_400, 7 * 86_400, 365.2425 * 86_400};

        @Override
        public int width() {
            return seconds.width() + 2 * PERIODS.length;
        }

        @Override
        public boolean wasNeverMissing() {
            return seconds.wasNeverMissing();
        }

        @Override
        public void write(@Nullable Object given, float[] features, int at) {
            Object value = given instanceof String text ? Values.time(text) : given;
            if (ofTimes && !Values.isMissing(value) && !(value instanceof TemporalAccessor)) {
                throw new DataException(
                        "expected a time or ISO 8601 text, got " + Shown.value(value) + ", whose unit is unknown");
            }
            seconds.write(value, features, at + 2 * PERIODS.length);
            for (int i = 0; i < PERIODS.length && !Values.isMissing(value); i++) {
                double angle = 2 * Math.PI * (Values.number(value) % PERIODS[i]) / PERIODS[i];
                // StrictMath, so that a server on another processor gets the same bits.
                features[at + 2 * i] = (float) StrictMath.sin(angle);
                features[at + 2 * i + 1] = (float) StrictMath.cos(angle);
            }
        }

        @Override
        public String describe() {
            return "time, with its place in the day, week and year" + seconds.describeBound();
        }
    }

    record OneHot(Names values) implements Encoder {
        @Override
        public int width() {
            return values.size() + 2;
        }

        @Override
        public void write(@Nullable Object value, float[] features, int at) {
            features[at] = Values.isMissing(value) ? 1 : 0;
            Values.keys(value).forEach(key -> features[at + 2 + values.positionOf(key)] = 1);
        }

        @Override
        public String describe() {
            return "one-hot over " + values.size() + (values.size() == 1 ? " value" : " values");
        }
    }

    record Hashed(int buckets, boolean words) implements Encoder {
        @Override
        public int width() {
            return buckets;
        }

        @Override
        public void write(@Nullable Object value, float[] features, int at) {
            List<String> keys = words ? Values.words(value) : Values.keys(value);
            float weight = words ? (float) (1 / Math.sqrt(keys.size())) : 1;
            keys.forEach(key -> features[at + Hashing.bucket(key, buckets)] += weight);
        }

        @Override
        public String describe() {
            return (words ? "words " : "") + "hashed into " + buckets + " buckets";
        }
    }

    /** {@code buckets} is 0 unless the codes are hashed. */
    record Codes(Names values, int buckets, boolean lists) implements Encoder {
        int count() {
            return buckets > 0 ? buckets + 1 : values.size() + 2;
        }

        Tensor encode(Rows rows, String name) {
            long[][] codes = new long[rows.size()][];
            Values.forEach(rows, name, (value, row) -> {
                if (!lists && Values.isList(value)) {
                    throw new DataException("expected one value, got a list");
                }
                codes[row] = Values.keys(value).stream()
                        .mapToLong(key -> buckets > 0 ? 1L + Hashing.bucket(key, buckets) : 2L + values.positionOf(key))
                        .toArray();
            });
            int longest = Arrays.stream(codes).mapToInt(row -> row.length).reduce(1, Math::max);
            long[] padded = new long[Math.multiplyExact(codes.length, longest)];
            for (int row = 0; row < codes.length; row++) {
                System.arraycopy(codes[row], 0, padded, row * longest, codes[row].length);
            }
            return lists ? Tensor.of(padded, codes.length, longest) : Tensor.of(padded);
        }

        @Override
        public String describe() {
            return count() + (buckets > 0 ? " hashed" : "") + " codes, in a column of its own";
        }
    }

    record Dropped(String reason) implements Encoder {
        @Override
        public String describe() {
            return "left out: " + reason;
        }
    }
}
