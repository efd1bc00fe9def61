package dev.millrace.features;

import java.util.Optional;

/**
 * How a column's recent values, or the loss, compare with earlier ones.
 *
 * @param column a raw column's name, or {@value #LOSS}
 * @param distance from 0, for the same distribution, to 1, for none in common. For the loss, by what share it has risen
 * @param missing the share of recent rows that have no value
 * @param unseen the share whose category was not among the fitted ones
 * @param finding what has clearly changed, if anything
 */
public record Drift(String column, double distance, double missing, double unseen, Optional<String> finding) {
    public static final String LOSS = "(loss)";

    @Override
    public String toString() {
        return (column.equals(LOSS) ? "the loss" : "column \"" + column + "\"")
                + finding.map(what -> " has drifted: " + what).orElse(" is steady");
    }
}
