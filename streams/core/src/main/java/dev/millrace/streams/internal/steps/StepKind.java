package dev.millrace.streams.internal.steps;

import akka.NotUsed;
import akka.stream.javadsl.Flow;
import dev.millrace.rows.Split;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.Workers;
import dev.millrace.streams.internal.ledger.Settled;
import dev.millrace.streams.internal.ledger.SettledOffsets;
import java.util.Map;
import java.util.function.Function;

/**
 * A step with state, as one epoch runs it.
 *
 * @param steps makes the step of a split
 * @param handsOn whether what it remembers at the end of a file goes on to the next split
 * @param growth about how many times larger its outputs are than its rows
 * @param replays whether each output of a row but the first is an earlier row again
 */
public record StepKind<T, R>(
        String name, Function<Split, SplitStep<T, R>> steps, boolean handsOn, int growth, boolean replays) {
    /** {@code number} is how many steps with state come before it. */
    public Flow<Chunk<T>, Chunk<R>, NotUsed> stage(Workers workers, Ledger ledger, int number) {
        Settled settled = ledger.view().settled();
        settled.keepCuts();
        Map<String, SettledOffsets> atStart = settled.snapshot();
        Flow<Chunk<T>, Chunk<R>, NotUsed> step = Remembering.stage(workers, this, number, atStart);
        return number == 0 ? Cutting.<T>stage(ledger.view(), atStart).via(step) : step;
    }
}
