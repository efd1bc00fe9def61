package dev.millrace.streams.internal.windows;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.rows.Row;
import dev.millrace.streams.WindowOptions;
import dev.millrace.streams.internal.steps.StepKind;
import java.util.List;
import java.util.stream.Stream;

/** The settings of {@code windows}. */
public record WindowShape(String key, int length, int stride, WindowOptions options) {
    public static final String NAME = "windows";
    private static final int LONGEST = 1 << 20;

    public WindowShape {
        WindowOptions.Horizon horizon = options.horizon();
        if (length < 1 || stride < 1 || length + (horizon == null ? 0L : horizon.readings()) > LONGEST) {
            throw new IllegalArgumentException(
                    "A window needs a length of 1 to %d readings with its horizon, and a stride from 1, got %d and %d"
                            .formatted(LONGEST, length, stride));
        }
        if (readingColumns(options).contains(key)) {
            throw new IllegalArgumentException("\"" + key + "\" is the key, so it cannot be the time or the label too");
        }
    }

    /** Returns the columns that it cannot do without. */
    public List<String> needs() {
        return Stream.concat(Stream.of(key), readingColumns(options).stream()).toList();
    }

    private static List<String> readingColumns(WindowOptions options) {
        return Stream.concat(
                        Stream.ofNullable(options.horizon()).map(WindowOptions.Horizon::column),
                        Stream.ofNullable(options.gap()).map(WindowOptions.Gap::column))
                .toList();
    }

    /** Returns the readings that make one window with its label. */
    int span() {
        WindowOptions.Horizon horizon = options.horizon();
        return length + (horizon == null ? 0 : horizon.readings());
    }

    public StepKind<Row, Row> kind() {
        KeyOwners owners = options.splitsApart() ? null : new KeyOwners();
        return new StepKind<>(
                NAME, split -> new Windower(this, owners), !options.splitsApart(), 1 + (span() - 1) / stride, false);
    }

    @Override
    public String toString() {
        WindowOptions.Horizon horizon = options.horizon();
        WindowOptions.Gap gap = options.gap();
        return "%d readings of each %s, every %d".formatted(length, key, stride)
                + (horizon == null ? "" : ", then %d of %s".formatted(horizon.readings(), horizon.column()))
                + (gap == null
                        ? ""
                        : ", with gaps in %s up to %s"
                                .formatted(gap.column(), requireNonNullElse(gap.duration(), gap.difference())));
    }
}
