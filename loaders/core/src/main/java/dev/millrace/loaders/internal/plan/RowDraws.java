package dev.millrace.loaders.internal.plan;

import dev.millrace.features.Features;
import dev.millrace.loaders.internal.plan.Operator.Trait;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Split;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.RandomFunction;
import dev.millrace.streams.Step;
import dev.millrace.streams.internal.chunks.RowSteps;
import dev.millrace.streams.internal.ledger.Sequence;
import java.util.Set;
import java.util.stream.IntStream;

/** Steps that keep a share of the rows, by a draw that depends only on each row's origin. */
public final class RowDraws {
    /** Unlike any seed that a user is likely to give to {@code augment}, so that those draws say nothing about these. */
    private static final long HELD_OUT = 0x68656c64206f7574L;

    private static final long NEGATIVES = 0x6e65676174697665L;
    private static final Set<Trait> TRAITS = Set.of(Trait.CHANGES_ROW_COUNT, Trait.KEEPS_COLUMNS);

    private RowDraws() {}

    /** Keeps the rows that are held out, or else the others. The rows that were made from one record stay together. */
    public static RowOperator holdOut(double share, boolean held) {
        if (!(share > 0 && share < 1)) {
            throw new IllegalArgumentException("The share that is held out must be between 0 and 1, got " + share);
        }
        String name = held ? "onlyHeldOut" : "exceptHeldOut";
        Step<Object, Object> step = chunk -> RowSteps.filter(chunk, name, row -> {
            // By name alone, so that every draw of a row and every pass over it agree.
            Split split =
                    new Split(Sequence.inAnyPass(chunk.origins().split(row).name()), "");
            Origin record = new Origin(split, chunk.origins().offset(row));
            return (RandomFunction.generator(HELD_OUT, 0, record).nextDouble() < share) == held;
        });
        return new RowOperator(name, Double.toString(share), name + " " + share, TRAITS, epoch -> step);
    }

    /** Each epoch keeps other negatives. */
    static RowOperator negatives(Features features) {
        String name = "keepingNegatives";
        return new RowOperator(
                name,
                Double.toString(features.keptNegatives()),
                name,
                TRAITS,
                epoch -> (Step<Object, Object>) chunk -> {
                    long[] classes = classesOf(chunk, features);
                    return RowSteps.filter(
                            chunk,
                            name,
                            row -> classes[row] != 0
                                    || RandomFunction.generator(
                                                            NEGATIVES,
                                                            epoch,
                                                            chunk.origins().get(row))
                                                    .nextDouble()
                                            < features.keptNegatives());
                });
    }

    /** A row with no class gets -1, and so stays until encoding reports it. */
    private static long[] classesOf(Chunk<Object> chunk, Features features) {
        try {
            Rows rows = EarlyEncoding.columnsOf(chunk);
            return features.encodeLabels(
                            rows != null ? rows : Collator.standard().toRows(chunk.values()))
                    .toLongArray();
        } catch (DataException e) {
            return chunk.size() == 1
                    ? new long[] {-1}
                    : IntStream.range(0, chunk.size())
                            .mapToLong(row -> classesOf(chunk.select(new int[] {row}), features)[0])
                            .toArray();
        }
    }
}
