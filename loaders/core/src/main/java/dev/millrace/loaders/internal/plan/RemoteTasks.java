package dev.millrace.loaders.internal.plan;

import dev.millrace.rows.Collation;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.streams.Step;
import dev.millrace.streams.internal.remote.ChunkWire;
import dev.millrace.streams.internal.stages.Collating;
import java.util.Map;

/** The worker's side of a loader: its operators on rows, and collation where those get whole batches. It opens no source. */
public final class RemoteTasks {
    private final Plan plan;
    private final boolean getsBatches;
    private final Collator collator;

    /** Throws if the loader has a step that cannot run elsewhere. */
    public RemoteTasks(Plan plan) {
        this.plan = plan;
        getsBatches = plan.input().grouping().isEmpty();
        for (Operator operator : plan.onRows()) {
            if (operator.portable(0).isEmpty()) {
                throw new IllegalArgumentException(
                        operator.name() + " needs the trainer's Java objects and cannot run on workers");
            }
        }
        if (plan.collate().function() != null && !getsBatches) {
            throw new IllegalArgumentException(
                    "A stream's own collate function needs the trainer's Java objects and cannot run on workers");
        }
        // Codes are given in batch order, so by the trainer.
        Collation own = plan.collate().collation();
        Map<String, ColumnType> types = own.declared().toMap();
        plan.collate().growingCategories().forEach(name -> types.put(name, ColumnType.NULL));
        collator = new Collator(new Collation(Schema.of(types), own.closed(), own.objectsAllowed()));
    }

    /** Describes the work, as far as it can be told without comparing code. */
    public String identity() {
        Fingerprint fingerprint = plan.fingerprint();
        Map<String, String> facts = fingerprint.toMap();
        return facts.getOrDefault(Input.DATASET, "a stream")
                + ", steps " + fingerprint.rowSteps()
                + (plan.collate().function() == null ? "" : " and collate")
                + ", types " + facts.get(CollateOperator.DECLARED);
    }

    /** Any number of threads may call it. */
    public byte[] run(byte[] task) {
        return ChunkWire.run(task, this::step);
    }

    private Step<Object, ?> step(long epoch) {
        Step<Object, Object> onRows = plan.onRows().stream()
                .map(operator -> operator.portable(epoch).orElseThrow())
                .reduce(Step.identity(), Step::andThen);
        var function = plan.collate().function();
        return getsBatches
                ? onRows.andThen(chunk -> Collating.alone(
                        chunk, collator, function == null ? null : rows -> function.apply(rows.values())))
                : onRows.andThen(ChunkWire.collatingEach(collator));
    }
}
