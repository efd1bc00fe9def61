package dev.millrace.features;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.millrace.internal.Shown;
import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.collate.Entries;
import dev.millrace.rows.internal.storage.ColumnView;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.text.TextValues;
import java.time.temporal.TemporalAccessor;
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
    @JsonSubTypes.Type(value = Encoder.Ids.class, name = "ids"),
    @JsonSubTypes.Type(value = Encoder.Dropped.class, name = "dropped")
})
sealed interface Encoder {
    /** Returns how many of the features are this column's. */
    default int width() {
        return 0;
    }

    /** Writes a column's features into an array of zeros. Each row has {@code stride} places in it, and this column's start at {@code at}. */
    default void write(Rows rows, String name, float[] features, int at, int stride) {}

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
        public void write(Rows rows, String name, float[] features, int at, int stride) {
            write(Quantities.of(rows, name, means.length), rows, name, features, at, stride);
        }

        void write(double[] numbers, Rows rows, String name, float[] features, int first, int stride) {
            double largest = scaled ? Values.LARGEST : Float.MAX_VALUE;
            double usual = bound > 0 ? Math.min(bound, largest) : largest;
            for (int next = 0, i = 0, at = first; next < numbers.length; next++) {
                double number = numbers[next];
                double feature = scaled(number, i);
                if (Double.isNaN(number)) {
                    feature = scaled(means[i], i);
                    if (flagged) {
                        features[at + means.length] = 1;
                    }
                }
                if (Math.abs(feature) > usual) {
                    if (Math.abs(feature) > largest) {
                        throw Values.badRow(rows, name, next / means.length, number + " is too large to be a feature");
                    }
                    feature = Math.copySign(bound, feature);
                }
                features[at + i] = (float) feature;
                if (++i == means.length) {
                    i = 0;
                    at += stride;
                }
            }
        }

        private double scaled(double number, int place) {
            return scaled ? (number - means[place]) / deviations[place] : number;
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
        public void write(Rows rows, String name, float[] features, int first, int stride) {
            if (ofTimes && Values.typeOf(rows, name) instanceof ColumnType.Dense) {
                Values.forEach(rows, name, (value, row) -> secondsOf(value));
            }
            Storage ofText = Values.typeOf(rows, name).equals(ColumnType.STRING)
                    ? TextValues.times(rows.column(name).view().stored())
                    : null;
            double[] times = ofText instanceof DenseStorage read
                    ? Quantities.flat(read)
                    : Quantities.oneEach(rows, name, this::secondsOf);
            seconds.write(times, rows, name, features, first + 2 * PERIODS.length, stride);
            for (int row = 0, at = first; row < times.length; row++, at += stride) {
                for (int i = 0; i < PERIODS.length && !Double.isNaN(times[row]); i++) {
                    double angle = 2 * Math.PI * (times[row] % PERIODS[i]) / PERIODS[i];
                    // A server on another processor must get the same bits, which only the slower StrictMath promises.
                    double sine = Math.sin(angle);
                    double cosine = Math.cos(angle);
                    features[at + 2 * i] = (float) (roundsSafely(sine) ? sine : StrictMath.sin(angle));
                    features[at + 2 * i + 1] = (float) (roundsSafely(cosine) ? cosine : StrictMath.cos(angle));
                }
            }
        }

        /** Each library is within one last place of the truth, so here both give the same float. */
        private static boolean roundsSafely(double value) {
            double error = 4 * Math.ulp(value);
            return (float) (value - error) == (float) (value + error);
        }

        private double secondsOf(@Nullable Object given) {
            Object value = given instanceof String text ? Values.time(text) : given;
            if (ofTimes && !Values.isMissing(value) && !(value instanceof TemporalAccessor)) {
                throw new DataException(
                        "expected a time or ISO 8601 text, got " + Shown.value(value) + ", whose unit is unknown");
            }
            return Values.number(value);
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
        public void write(Rows rows, String name, float[] features, int first, int stride) {
            Keys keys = Keys.of(rows, name, values);
            Column column = rows.schema().has(name) ? rows.column(name) : null;
            for (int row = 0, at = first; row < rows.size(); row++, at += stride) {
                boolean any = false;
                for (int i = keys.from(row); i < keys.to(row); i++) {
                    if (keys.codes()[i] != ColumnView.NONE) {
                        features[at + 2 + keys.codes()[i]] = 1;
                        any = true;
                    }
                }
                // An empty list is not missing.
                features[at] = !any && (column == null || Values.isMissing(column.get(row))) ? 1 : 0;
            }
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
        public void write(Rows rows, String name, float[] features, int first, int stride) {
            Coder hash = new Hashing.Into(buckets);
            ColumnType type = Values.typeOf(rows, name);
            if (Entries.areIn(type) || type instanceof ColumnType.Struct) {
                // A number counts for its key, and any other value is a category under it.
                Values.forEach(
                        rows,
                        name,
                        (map, row) -> Values.forEachEntry(map, (key, value) -> {
                            if (key != null && value != null && !Values.isMissing(value)) {
                                float amount = value instanceof Number number ? number.floatValue() : 1;
                                if (Math.abs(amount) > Values.LARGEST) {
                                    throw new DataException(value + " is too large to be a feature");
                                }
                                features[
                                        first
                                                + row * stride
                                                + hash.code(Values.key(key)
                                                        + (value instanceof Number ? "" : "=" + Values.key(value)))] += amount;
                            }
                        }));
                return;
            }
            Keys keys = words ? Keys.of(rows, name, hash, Values::words) : Keys.of(rows, name, hash);
            for (int row = 0, at = first; row < rows.size(); row++, at += stride) {
                float weight = words ? (float) (1 / Math.sqrt(keys.to(row) - keys.from(row))) : 1;
                for (int i = keys.from(row); i < keys.to(row); i++) {
                    if (keys.codes()[i] != ColumnView.NONE) {
                        features[at + keys.codes()[i]] += weight;
                    }
                }
            }
        }

        @Override
        public String describe() {
            return (words ? "words " : "") + "hashed into " + buckets + " buckets";
        }
    }

    /** One that gives an int64 column of its own, for an embedding. */
    sealed interface Apart extends Encoder {
        boolean lists();

        Tensor encode(Rows rows, String name);
    }

    record Ids(boolean lists) implements Apart {
        @Override
        public Tensor encode(Rows rows, String name) {
            return lists ? IdKeys.lists(rows, name) : IdKeys.single(rows, name);
        }

        @Override
        public String describe() {
            return (lists ? "lists of ids" : "ids") + ", each with a row of its own in a table that grows";
        }
    }

    /** {@code buckets} is 0 unless the codes are hashed. */
    record Codes(Names values, int buckets, boolean lists) implements Apart {
        int count() {
            return buckets > 0 ? buckets + 1 : values.size() + 2;
        }

        @Override
        public Tensor encode(Rows rows, String name) {
            Coder coder = buckets > 0 ? new Hashing.Into(buckets) : values;
            long first = buckets > 0 ? 1 : 2;
            if (!lists) {
                return Tensor.of(shifted(Keys.oneEach(rows, name, coder), first));
            }
            Keys keys = Keys.of(rows, name, coder);
            return Keys.padded(keys.offsets(), shifted(keys.codes(), first), rows.size(), Encoding.PADDING);
        }

        private static long[] shifted(int[] codes, long first) {
            long[] shifted = new long[codes.length];
            for (int row = 0; row < codes.length; row++) {
                shifted[row] = codes[row] == ColumnView.NONE ? Encoding.PADDING : first + codes[row];
            }
            return shifted;
        }

        @Override
        public String describe() {
            return count() + (buckets > 0 ? " hashed" : "") + " codes, in a column of its own";
        }
    }

    record Dropped(String reason) implements Encoder {
        static final String ASKED = "as asked";

        @Override
        public String describe() {
            return "left out: " + reason;
        }
    }
}
