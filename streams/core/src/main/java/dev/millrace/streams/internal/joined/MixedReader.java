package dev.millrace.streams.internal.joined;

import akka.NotUsed;
import akka.stream.SourceShape;
import akka.stream.javadsl.GraphDSL;
import akka.stream.javadsl.Source;
import dev.millrace.sampling.MixEnd;
import dev.millrace.sampling.Mixture;
import dev.millrace.sampling.internal.MixWeights;
import dev.millrace.sampling.internal.RepeatedSampler;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.internal.ledger.PartsLedger;
import dev.millrace.streams.internal.ledger.SourceLedger;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** An open {@link MixedSource}. The ledger keeps the weights that the epoch has had, so that a resumed run can go on with others. */
public final class MixedReader<T> extends JoinedReader<T> {
    /** The name of the note that has the weights. */
    public static final String WEIGHTS = "weights";

    private static final String FIRST_EPOCH = "first epoch";
    private static final String IN_TURN = "rows in turn";

    private final MixedSource<T> mix;
    private final Mixture mixture;
    private final int count;

    MixedReader(MixedSource<T> mix, SourceContext context) {
        super(mix.sources().size(), context);
        this.mix = mix;
        mixture = mix.mixture();
        count = mix.sources().size();
        try {
            IntStream.range(0, count).forEach(this::reader);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Every rank goes through all of a source that repeats, so that its passes are alike at any world size. */
    @Override
    SourceReader<T> open(int source) {
        boolean repeats = mixture.repeated().contains(source);
        return mix.sources()
                .get(source)
                .open(repeats && context.wholeSplits() ? context.with(SourceContext.SplitUse.IN_ORDER) : context);
    }

    @Override
    public void check(Ledger start) {
        IntStream.range(0, count).forEach(source -> reader(source).check(new Ledger(viewOf(source, start.view()))));
    }

    @Override
    public Source<Chunk<T>, NotUsed> read(long loop, Ledger ledger) {
        SourceLedger view = ledger.view();
        PartsLedger own = new PartsLedger(view);
        // A mix with no end is one epoch, however many loops read it.
        long epoch = own.note(FIRST_EPOCH).map(Long::parseLong).orElse(loop);
        if (mix.length().isUnbounded()) {
            own.note(FIRST_EPOCH, Long.toString(epoch));
        }
        // A schedule may cut a source short. How ranks share rows cannot change within an epoch, so that is noted at
        // its start.
        if (!mixture.schedule().isEmpty()
                && own.note(WEIGHTS).isEmpty()
                && view.splits().isEmpty()) {
            own.note(IN_TURN, "yes");
        }
        List<Source<Chunk<T>, NotUsed>> streams = IntStream.range(0, count)
                .mapToObj(source -> streamOf(source, epoch, viewOf(source, view))
                        .via(adapter(source + "/", source + "/", withColumns(mix.schema()))))
                .toList();
        if (view.isReplay()) {
            return Source.from(streams)
                    .flatMapConcat(stream -> stream); // The journal has the order, and a mix could end early.
        }
        int world = context.topology().worldSize();
        Mixture inForce = own.note(WEIGHTS)
                .map(saved -> MixWeights.continuing(saved, own.records(world), mixture))
                .orElse(mixture);
        own.note(WEIGHTS, MixWeights.text(inForce));
        // Shares of what was left all start from 0, which does no harm to weights that never change.
        boolean trustsShares = !own.isReshared()
                || (inForce.schedule().isEmpty()
                        && inForce.repeated().isEmpty()
                        && !context.wholeSplits()
                        && view.prefix().isEmpty()
                        && mix.isOrdered());
        var counting = new MixStage.Counting(
                IntStream.range(0, count)
                        .mapToObj(source -> new PartsLedger(viewOf(source, view)).records(world))
                        .toList(),
                world,
                trustsShares);
        return Source.fromGraph(GraphDSL.create(graph -> {
            var merge = graph.add(new MixStage<T>(inForce, epoch, counting));
            for (int i = 0; i < count; i++) {
                graph.from(graph.add(streams.get(i))).toInlet(merge.in(i));
            }
            return SourceShape.of(merge.out());
        }));
    }

    private SourceLedger viewOf(int source, SourceLedger whole) {
        return whole.within(
                source + "/",
                mixture.end() == MixEnd.FIRST_EXHAUSTED
                        || mixture.repeated().contains(source)
                        || new PartsLedger(whole).note(IN_TURN).isPresent());
    }

    private Source<Chunk<T>, NotUsed> streamOf(int source, long epoch, SourceLedger view) {
        if (!mixture.repeated().contains(source)) {
            return reader(source).read(epoch, new Ledger(view));
        }
        Parts<T> passes = new Parts<>(view, true);
        LongFunction<Source<Chunk<T>, NotUsed>> pass = number -> passes.track(
                number,
                reader(source).read(RepeatedSampler.epochOf(epoch, number), new Ledger(passes.viewOf(number))),
                adapter(passes.prefixOf(number), passes.prefixOf(number), UnaryOperator.identity()),
                mix.isSeekable());
        Source<Long, NotUsed> numbers = view.isReplay()
                ? Source.from(passes.inReplay())
                : Source.fromIterator(() -> LongStream.iterate(passes.firstUnfinished(), number -> number + 1)
                        .iterator());
        // Lazy, since a reader has one pass at a time, and Akka asks for the next before it has finished with one.
        return numbers.takeWhile(number -> !passes.areEmpty())
                .flatMapConcat(number -> Source.lazySource(() -> pass.apply(number)));
    }

    @Override
    public Map<String, String> identity() {
        Map<String, String> identity = new LinkedHashMap<>();
        if (mix.isOrdered()) {
            identity.put("mix", "until " + mixture.end());
        }
        if (!mixture.repeated().isEmpty()) {
            identity.put("sources that repeat", mixture.repeated().toString());
        }
        identity.put("number of sources", "" + count);
        for (int i = 0; i < count; i++) {
            String suffix = " of source " + i;
            reader(i).identity().forEach((name, value) -> identity.put(name + suffix, value));
        }
        return identity;
    }
}
