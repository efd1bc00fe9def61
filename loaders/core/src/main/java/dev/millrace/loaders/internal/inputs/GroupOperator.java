package dev.millrace.loaders.internal.inputs;

import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.internal.plan.Assembly;
import dev.millrace.loaders.internal.plan.Fingerprint;
import dev.millrace.loaders.internal.plan.Operator;
import dev.millrace.sampling.LastBatch;
import dev.millrace.sampling.Length;
import dev.millrace.streams.Shuffle;
import dev.millrace.streams.Stages;
import dev.millrace.streams.Step;
import dev.millrace.streams.Window;
import dev.millrace.streams.internal.stages.Buckets;
import dev.millrace.streams.internal.stages.Windows;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Shuffles a stream's rows, and cuts them into batches. Its saved state is how many rows were left of the window.
 *
 * @param seed null for a stream that is not shuffled
 * @param repeatable whether the same position always leads to the same batches
 */
public record GroupOperator(
        @Nullable Long seed,
        Window window,
        int batchSize,
        LastBatch lastBatch,
        @Nullable Buckets buckets,
        @Nullable Duration maxWait,
        boolean repeatable)
        implements Operator {

    GroupOperator keepingLast() {
        return new GroupOperator(seed, window, batchSize, LastBatch.KEEP, buckets, maxWait, repeatable);
    }

    Length batchesOf(Length rows) {
        return rows.isExact() && (buckets != null || maxWait != null)
                ? Length.UNKNOWN
                : rows.map(count -> lastBatch.batches(count, batchSize));
    }

    @Override
    public String name() {
        return "batch";
    }

    @Override
    public void addTo(Assembly graph) {
        graph.fuse("resume", Step.unsettled(graph.ledger()));
        Shuffle shuffle =
                new Shuffle(window, seed, graph.start.epoch(), maxWait, repeatable ? graph.start.windowLeft() : 0);
        if (buckets != null) {
            graph.via(Windows.inBuckets(shuffle, buckets, graph.helpers()));
            return;
        }
        if (seed != null) {
            graph.via(Windows.shuffled(shuffle, graph.helpers()));
        }
        graph.encodeEarly();
        graph.via(Stages.batch(batchSize, lastBatch, maxWait));
    }

    @Override
    public List<DataLoader.StageInfo> describe() {
        var batch = new DataLoader.StageInfo(name(), buckets != null ? buckets.toString() : batchSize + " rows");
        return seed == null
                ? List.of(batch)
                : List.of(
                        new DataLoader.StageInfo("shuffle", "windows of " + window.rows() + " rows, seed " + seed),
                        batch);
    }

    @Override
    public void identify(Fingerprint fingerprint) {
        fingerprint.ofOrder("shuffle seed", Objects.toString(seed, "none"));
        fingerprint.ofOrder("window", window.rows() + " rows or " + window.bytes() + " bytes");
        fingerprint.ofOrder(
                "batching",
                buckets != null
                        ? buckets.toString()
                        : "batches of " + batchSize + (lastBatch == LastBatch.DROP ? ", dropping the last" : ""));
    }
}
