package dev.millrace.features;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.DataException;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** Tells a key that a request leaves out on purpose from one that is misspelt. {@code targets} are the label's column and the weights'. */
record RequestKeys(Map<String, Encoder> encoders, List<String> used, List<String> targets) {
    void check(Collection<?> keys) {
        List<String> absent = used.stream().filter(name -> !keys.contains(name)).toList();
        if (absent.isEmpty()) {
            return;
        }
        List<?> unknown = keys.stream()
                .filter(key -> !encoders.containsKey(key) && !targets.contains(key))
                .toList();
        List<String> lacking = !unknown.isEmpty() || absent.size() == used.size()
                ? absent
                : absent.stream()
                        .filter(name -> requireNonNull(encoders.get(name)).wasNeverMissing())
                        .toList();
        if (!lacking.isEmpty()) {
            throw new DataException("The rows lack the columns " + lacking
                    + (unknown.isEmpty() ? "" : ", and have the unknown " + unknown)
                    + "; give null for a value that is missing");
        }
    }
}
