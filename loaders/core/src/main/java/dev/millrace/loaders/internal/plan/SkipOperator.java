package dev.millrace.loaders.internal.plan;

import dev.millrace.rows.OffsetRange;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import dev.millrace.streams.internal.chunks.RowSteps;
import dev.millrace.streams.internal.ledger.Sequence;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Drops the rows of some ranges. */
record SkipOperator(List<OffsetRange> ranges) implements Operator {
    private static final Pattern PARTITION = Pattern.compile(".*/([^/]+-\\d+@[\\w-]{22})");

    @Override
    public String name() {
        return "skip";
    }

    @Override
    public boolean has(Trait trait) {
        return trait == Trait.CHANGES_ROW_COUNT || trait == Trait.KEEPS_COLUMNS;
    }

    @Override
    public void addTo(Assembly graph) {
        Map<String, List<OffsetRange>> bySplit =
                ranges.stream().collect(Collectors.groupingBy(range -> nameOf(range.split())));
        graph.fuse(name(), chunk -> {
            Origins origins = chunk.origins();
            Map<Split, List<OffsetRange>> ofSplits = new HashMap<>();
            return RowSteps.filter(
                    chunk,
                    name(),
                    row -> !covers(
                            ofSplits.computeIfAbsent(
                                    origins.split(row), split -> bySplit.getOrDefault(nameOf(split.name()), List.of())),
                            origins.offset(row)));
        });
    }

    private static boolean covers(List<OffsetRange> ranges, long offset) {
        for (OffsetRange range : ranges) {
            if (offset >= range.from() && offset < range.to()) {
                return true;
            }
        }
        return false;
    }

    /** A partition's name has its topic's id, and so means the same inside any mix or concatenation. */
    private static String nameOf(String split) {
        Matcher partition = PARTITION.matcher(split);
        return partition.matches() ? partition.group(1) : Sequence.inAnyPass(split);
    }
}
