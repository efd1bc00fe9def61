package dev.millrace.features;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.internal.StoredJson;
import dev.millrace.rows.Rows;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Notices when encoded rows, or their loss, stop being like the first 8,192, which on a topic are rows that the features were fitted on. It
 * judges every 2,048 rows, by a quarter of them. Not thread-safe.
 */
public final class DriftMonitor {
    private static final String KIND = "reference for drift";
    private static final int FORMAT = 1;
    private static final int REFERENCE_ROWS = 8192;
    private static final int WINDOW_ROWS = 2048;
    private static final int SAMPLED = 4;
    private static final int LEAST_LOSSES = 8;
    private static final int MOST_LOSSES = 64;
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Features features;
    private final Map<String, ColumnWatch> columns = new LinkedHashMap<>();
    private final Map<String, Drift> latest = new LinkedHashMap<>();
    private final Deque<Double> losses = new ArrayDeque<>();
    private final SplittableRandom sample = new SplittableRandom(0);
    private int rowsInWindow;
    private double lossInWindow;

    public DriftMonitor(Features features) {
        this.features = features;
        features.columns()
                .forEach(name -> columns.put(
                        name, new ColumnWatch(name, features.encoders().get(name) instanceof Encoder.Numbers)));
        columns.put(features.labelColumn(), new ColumnWatch(features.labelColumn(), features.classCount() == 0));
    }

    /** Takes a batch that the features have encoded, and its mean loss before it was learned. Returns what has begun to drift with it. */
    public List<Drift> add(Rows encoded, double loss) {
        List<Drift> begun = new ArrayList<>();
        for (int from = 0; from < encoded.size(); ) {
            boolean judges = hasReference();
            int wanted = judges ? WINDOW_ROWS : REFERENCE_ROWS;
            int to = Math.min(encoded.size(), from + wanted - rowsInWindow);
            int[] picked = IntStream.range(from, to)
                    .filter(row -> sample.nextInt(SAMPLED) == 0)
                    .toArray();
            if (picked.length > 0) {
                read(encoded.select(picked));
            }
            rowsInWindow += to - from;
            lossInWindow += loss * (to - from);
            from = to;
            if (rowsInWindow == wanted) {
                if (judges) {
                    columns.values().forEach(column -> note(column.endWindow(), begun));
                    note(ofLoss(lossInWindow / wanted), begun);
                } else {
                    columns.values().forEach(ColumnWatch::endReference);
                }
                rowsInWindow = 0;
                lossInWindow = 0;
            }
        }
        return begun;
    }

    /** Returns each column, and the loss, as of the last window. */
    public List<Drift> latest() {
        return List.copyOf(latest.values());
    }

    /** Whether it has had its first rows. */
    public boolean hasReference() {
        return requireNonNull(columns.get(features.labelColumn())).reference != null;
    }

    /** Returns what the first rows were like, for {@link #restore}. */
    public String toJson() {
        ObjectNode json = StoredJson.document(KIND, FORMAT);
        ObjectNode all = json.putObject("columns");
        columns.forEach((name, column) -> all.set(name, JSON.valueToTree(column.reference)));
        return StoredJson.text(json);
    }

    /** Goes on comparing with the first rows of an earlier run. If the columns are others, the next rows become the first. */
    public DriftMonitor restore(String json) {
        JsonNode all = StoredJson.parse(json, KIND, FORMAT).path("columns");
        if (columns.keySet().stream().allMatch(all::hasNonNull)) {
            columns.forEach(
                    (name, column) -> column.reference = JSON.convertValue(all.get(name), ColumnWatch.Reference.class));
        }
        return this;
    }

    private void note(Drift drift, List<Drift> begun) {
        Drift before = latest.put(drift.column(), drift);
        if (drift.finding().isPresent() && (before == null || before.finding().isEmpty())) {
            begun.add(drift);
        }
    }

    /** Against the median of the last windows, with the noise taken from how neighbours differ, so that a trend counts for none. */
    private Drift ofLoss(double loss) {
        double[] earlier = losses.stream().mapToDouble(Double::doubleValue).toArray();
        losses.add(loss);
        if (losses.size() > MOST_LOSSES) {
            losses.remove();
        }
        if (earlier.length < LEAST_LOSSES) {
            return new Drift(Drift.LOSS, 0, 0, 0, Optional.empty());
        }
        double noise = Math.sqrt(IntStream.range(1, earlier.length)
                .mapToDouble(i -> Math.pow(earlier[i] - earlier[i - 1], 2) / 2)
                .average()
                .orElseThrow());
        double usual = Arrays.stream(earlier).sorted().toArray()[earlier.length / 2];
        return new Drift(
                Drift.LOSS,
                usual == 0 ? 0 : Math.max(0, loss - usual) / Math.abs(usual),
                0,
                0,
                loss - usual > 0.25 * Math.abs(usual) + 6 * noise
                        ? Optional.of(String.format(Locale.ROOT, "it has risen from %.4g to %.4g", usual, loss))
                        : Optional.empty());
    }

    private void read(Rows rows) {
        int width = features.width();
        float[] dense =
                width == 0 ? new float[0] : rows.column(Features.FEATURES).toFloatArray();
        int start = 0;
        for (Map.Entry<String, Encoder> entry : features.encoders().entrySet()) {
            Encoder encoder = entry.getValue();
            ColumnWatch column = columns.get(entry.getKey());
            if (column != null && encoder instanceof Encoder.Apart apart) {
                long[] codes = rows.column(entry.getKey()).toLongArray();
                int each = codes.length / rows.size();
                for (int row = 0; row < rows.size(); row++) {
                    column.add(each == 0 ? ColumnWatch.MISSING : valueOf(apart, codes[row * each]));
                }
            } else if (column != null && encoder.width() > 0) {
                for (int row = 0; row < rows.size(); row++) {
                    column.add(valueOf(encoder, dense, row * width + start));
                }
            }
            start += encoder.width();
        }
        for (double label : rows.column(Features.LABEL).toDoubleArray()) {
            requireNonNull(columns.get(features.labelColumn()))
                    .add(features.classCount() == 0 ? label : label % ColumnWatch.CATEGORIES);
        }
    }

    /** Ids come and go, so only whether there is one counts. */
    private static double valueOf(Encoder.Apart encoder, long code) {
        if (encoder instanceof Encoder.Codes codes) {
            return code == Encoding.PADDING
                    ? ColumnWatch.MISSING
                    : codes.buckets() == 0 && code == 1 ? ColumnWatch.UNSEEN : code % ColumnWatch.CATEGORIES;
        }
        return code == Encoding.NO_ID ? ColumnWatch.MISSING : 0;
    }

    /** Of a vector or a list, its first stands for all. Time always moves on, so only whether there is one counts. */
    private static double valueOf(Encoder encoder, float[] dense, int at) {
        if (encoder instanceof Encoder.Numbers numbers) {
            // With no flag, a missing number is the mean, which a real one can be only if that is round.
            double mean = numbers.means()[0];
            boolean isMissing = numbers.flagged()
                    ? dense[at + numbers.means().length] == 1
                    : mean != (float) mean && dense[at] == (numbers.scaled() ? 0 : (float) mean);
            return isMissing ? ColumnWatch.MISSING : dense[at] + 0.0;
        }
        if (encoder instanceof Encoder.Time) {
            return dense[at] == 0 && dense[at + 1] == 0 ? ColumnWatch.MISSING : 0;
        }
        int reserved = encoder instanceof Encoder.OneHot ? 2 : 0;
        for (int i = 0; i < encoder.width(); i++) {
            if (dense[at + i] != 0) {
                return i >= reserved
                        ? (i - reserved) % ColumnWatch.CATEGORIES
                        : i == 0 ? ColumnWatch.MISSING : ColumnWatch.UNSEEN;
            }
        }
        return ColumnWatch.MISSING;
    }
}
