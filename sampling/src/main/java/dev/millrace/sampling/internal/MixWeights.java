package dev.millrace.sampling.internal;

import dev.millrace.sampling.Mixture;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The weights of a mixture over an epoch, as saved state holds them, and how they go on when a run resumes with others. */
public final class MixWeights {
    /** Matches what {@link #text} returns. */
    public static final String PATTERN = "\\[[^\\]]*+](?:, after \\d++ \\[[^\\]]*+])*+";

    private static final Pattern STRETCH = Pattern.compile("(?:after (\\d+) )?\\[([^\\]]*)]");

    private MixWeights() {}

    public static String text(Mixture mixture) {
        return mixture.weights()
                + mixture.schedule().entrySet().stream()
                        .map(change -> ", after " + change.getKey() + " " + change.getValue())
                        .collect(Collectors.joining());
    }

    /** Returns a mixture that has the saved weights for so many rows, and from then on those that it had. */
    public static Mixture continuing(String saved, long rows, Mixture now) {
        NavigableMap<Long, List<Double>> stretches = new TreeMap<>();
        STRETCH.matcher(saved)
                .results()
                .forEach(stretch -> stretches.put(
                        stretch.group(1) == null ? 0 : Long.parseLong(stretch.group(1)),
                        Pattern.compile(", ")
                                .splitAsStream(stretch.group(2))
                                .map(Double::valueOf)
                                .toList()));
        NavigableMap<Long, List<Double>> wanted = new TreeMap<>(now.schedule());
        wanted.put(0L, now.weights());
        stretches.tailMap(rows).clear();
        stretches.putAll(wanted.tailMap(rows));
        List<Double> current = wanted.floorEntry(rows).getValue();
        if (stretches.isEmpty() || !stretches.floorEntry(rows).getValue().equals(current)) {
            stretches.put(rows, current);
        }
        return new Mixture(stretches.firstEntry().getValue(), now.end(), stretches.tailMap(1L), now.repeated());
    }
}
