package dev.millrace.loaders;

import dev.millrace.features.Features;
import dev.millrace.rows.Collation;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.streams.RowFunction;
import dev.millrace.streams.Step;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * What happens to rows between the source and the trainer. The builder's type parameter has checked that each step takes
 * what the one before gives, so types are erased here.
 *
 * @param collate a user's own collate function
 */
record Transforms(
        List<RowStep> rowSteps,
        Collation collation,
        @Nullable RowFunction<List<Object>, ? extends Map<String, ?>> collate,
        List<BatchStep> batchMaps,
        @Nullable Features features) {
    Transforms encoding(@Nullable Features other) {
        return new Transforms(rowSteps, collation, collate, batchMaps, other);
    }

    String describeRowSteps() {
        return rowSteps.stream().map(step -> step.name + step.setting).toList().toString();
    }

    boolean changesRowCount() {
        return rowSteps.stream().anyMatch(step -> step.name.equals("filter") || step.name.equals("flatMap"));
    }

    /** Returns the columns that have a vocabulary which still grows. */
    List<String> growingCategories() {
        Schema declared = collation.declared();
        return declared.names().stream()
                .filter(name -> ColumnType.contains(
                        declared.type(name),
                        type -> type instanceof ColumnType.Category category
                                && !category.vocabulary().isFrozen()))
                .toList();
    }

    /** A step on whole batches, made anew for each epoch. A serial one sees them one at a time and in order. */
    record BatchStep(String name, LongFunction<RowFunction<Rows, ? extends Map<String, ?>>> ofEpoch, boolean serial) {}

    /** A step on rows, made anew for each epoch. A serial one sees them one at a time and in order. */
    record RowStep(String name, String setting, LongFunction<Step<Object, Object>> ofEpoch, boolean serial) {
        static RowStep of(String name, Step<?, ?> step, boolean serial) {
            return byEpoch(name, "", epoch -> step, serial);
        }

        @SuppressWarnings("unchecked")
        static RowStep byEpoch(String name, String setting, LongFunction<Step<?, ?>> ofEpoch, boolean serial) {
            return new RowStep(name, setting, epoch -> (Step<Object, Object>) ofEpoch.apply(epoch), serial);
        }
    }
}
