package dev.millrace.testkit;

import dev.millrace.spi.Emitter;
import dev.millrace.spi.StatefulStep;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Checks that a step with state can be saved and restored anywhere, as resuming needs. */
public final class StepContract {
    private StepContract() {}

    /**
     * Runs a step over some rows of one split, stopping after each, or after 64 from all over.
     *
     * @return the outputs, for the caller to check that they are the right ones
     */
    public static <T, R> List<R> check(Supplier<? extends StatefulStep<? super T, R>> steps, List<T> rows)
            throws Exception {
        List<R> outputs = new ArrayList<>();
        List<Object> expected = new ArrayList<>();
        finish(steps.get(), rows, output -> {
            outputs.add(output);
            expected.add(Checks.contentOf(output));
        });
        Checks.require(!outputs.isEmpty(), "The step emitted nothing, so nothing can be checked; give it more rows");
        Checks.requireSame(
                expected, outputs.stream().map(Checks::contentOf).toList(), "A row changed after it was emitted");
        for (int position : Checks.positions(rows.size())) {
            StatefulStep<? super T, R> first = steps.get();
            List<Object> before = new ArrayList<>();
            for (T row : rows.subList(0, position)) {
                first.accept(row, output -> before.add(Checks.contentOf(output)));
            }
            byte[] state = first.save().clone();
            StatefulStep<? super T, R> restored = steps.get();
            restored.restore(state);
            StatefulStep<? super T, R> twice = steps.get();
            twice.restore(restored.save());
            List<T> rest = rows.subList(position, rows.size());
            Map<String, StatefulStep<? super T, R>> cases = new LinkedHashMap<>();
            cases.put("saved", first);
            cases.put("restored", restored);
            cases.put("restored twice", twice);
            for (var step : cases.entrySet()) {
                List<Object> all = new ArrayList<>(before);
                finish(step.getValue(), rest, output -> all.add(Checks.contentOf(output)));
                Checks.requireSame(
                        expected,
                        all,
                        "The outputs of a step that was " + step.getKey() + " after " + position + " rows");
            }
        }
        return outputs;
    }

    private static <T, R> void finish(StatefulStep<? super T, R> step, List<T> rows, Emitter<R> out) throws Exception {
        for (T row : rows) {
            step.accept(row, out);
        }
        step.finish(out);
    }
}
