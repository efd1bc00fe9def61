package dev.millrace.loaders.internal.plan;

import static java.util.Objects.requireNonNull;

import akka.NotUsed;
import akka.stream.javadsl.Flow;
import akka.stream.javadsl.Source;
import dev.millrace.features.Features;
import dev.millrace.loaders.internal.datasets.InPieces;
import dev.millrace.loaders.internal.state.BatchPosition;
import dev.millrace.rows.Row;
import dev.millrace.rows.Schema;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.Stages;
import dev.millrace.streams.Step;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.steps.StepKind;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * An epoch's graph while operators add to it. Neighbouring steps become one task, since handing a chunk between threads costs more than
 * most steps.
 */
public final class Assembly {
    final Plan plan;
    final Pools pools;
    public final BatchPosition start;
    private int statefulSteps;
    boolean collatedElsewhere;

    private final @Nullable Ledger ledger;
    private Source<Chunk<Object>, NotUsed> source;
    private final List<String> fusedNames = new ArrayList<>();
    private Step<Object, Object> fused = Step.identity();
    private @Nullable Step<Object, Object> inPieces;
    private int collatingStages;

    /** Makes a stage that runs {@code before} in the same task, and goes on from the types that it had reached. */
    @FunctionalInterface
    interface CollatingStage {
        Flow<Chunk<Object>, Chunk<Row>, NotUsed> stage(String name, Step<Object, Object> before, Schema earlier);
    }

    public <T> Assembly(
            Plan plan, Pools pools, BatchPosition start, @Nullable Ledger ledger, Source<Chunk<T>, NotUsed> chunks) {
        this.plan = plan;
        this.pools = pools;
        this.start = start;
        this.ledger = ledger;
        source = cast(plan.isTolerant() ? chunks.map(Chunks::tolerant) : chunks);
    }

    /** Adds the operators, and returns the graph. */
    public <T> Source<Chunk<T>, NotUsed> through(List<Operator> operators) {
        operators.forEach(operator -> operator.addTo(this));
        flush();
        return cast(source);
    }

    /** Adds the encoding of rows that are about to be cut into batches, if nothing will change them before they are encoded anyway. */
    public void encodeEarly() {
        Features features = plan.features();
        if (features != null
                && features.encodeAlike(Schema.empty())
                && plan.batchSteps().isEmpty()
                && plan.collate().function() == null
                && plan.collate().collation().declared().size() == 0) {
            fuse("encode", new EarlyEncoding(features));
        }
    }

    /** Returns threads that no row step holds up. */
    public Executor helpers() {
        return pools.preparers();
    }

    public Ledger ledger() {
        return requireNonNull(ledger, "only a stream has a ledger");
    }

    /** Like {@link #fuse}, for a first step that loads rows one by one. */
    public void fuseInPieces(String name, Step<Object, Object> load) {
        fuse(name, load);
        inPieces = load;
        fused = Step.identity();
    }

    private Step<Object, Object> fusedStep() {
        return inPieces == null ? fused : fusedNames.size() == 1 ? inPieces : new InPieces(inPieces, fused);
    }

    public void fuse(String name, Step<Object, Object> step) {
        if (!step.equals(Step.identity())) {
            fused = fusedNames.isEmpty() ? step : fused.andThen(step);
            fusedNames.add(name);
        }
    }

    public <T, R> void via(Flow<Chunk<T>, Chunk<R>, NotUsed> stage) {
        flush();
        source = cast(Assembly.<Object, T>cast(source).via(stage));
    }

    <T, R> void remembering(StepKind<T, R> kind) {
        if (statefulSteps == 0) {
            fuse("positions", plan.input().beforeState());
        }
        via(kind.stage(pools.workers(), ledger(), statefulSteps++));
    }

    void collate(String name, CollatingStage stage) {
        Step<Object, Object> before = fusedStep();
        fusedNames.add(name);
        append(stage.stage(String.join(", ", fusedNames), before, start.schema(collatingStages++)));
    }

    private void flush() {
        if (!fusedNames.isEmpty()) {
            append(Stages.<Chunk<Object>, Object>parallel(
                    pools.workers(), String.join(", ", fusedNames), fusedStep()::apply));
        }
    }

    private <R> void append(Flow<Chunk<Object>, Chunk<R>, NotUsed> withFused) {
        source = cast(source.via(withFused));
        fusedNames.clear();
        inPieces = null;
        fused = Step.identity();
    }

    @SuppressWarnings("unchecked") // The builder has checked the types.
    private static <A, B> Source<Chunk<B>, NotUsed> cast(Source<Chunk<A>, NotUsed> chunks) {
        return (Source<Chunk<B>, NotUsed>) (Source<?, NotUsed>) chunks;
    }
}
