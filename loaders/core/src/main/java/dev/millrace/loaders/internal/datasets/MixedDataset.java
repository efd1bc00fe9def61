package dev.millrace.loaders.internal.datasets;

import static java.util.Objects.requireNonNull;

import dev.millrace.loaders.Dataset;
import dev.millrace.rows.Rows;
import dev.millrace.sampling.IndexSet;
import dev.millrace.sampling.Mixture;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.internal.MixClock;
import dev.millrace.sampling.internal.MixedSampler;
import dev.millrace.sampling.internal.Seeds;
import dev.millrace.streams.internal.chunks.Chunks;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** Datasets laid end to end, whose order is a weighted mix of theirs. */
public final class MixedDataset<T> implements Dataset<T> {
    private final List<Dataset<T>> datasets;
    private final Mixture mixture;
    /** Where each dataset starts, and then where the last ends. */
    private final long[] starts;

    public MixedDataset(List<? extends Dataset<T>> datasets, Mixture mixture) {

        this.datasets = List.copyOf(datasets);
        this.mixture = MixClock.checkSources(mixture, datasets.size());
        starts = new long[datasets.size() + 1];
        for (int i = 0; i < datasets.size(); i++) {
            starts[i + 1] = starts[i] + datasets.get(i).size();
        }
    }

    @Override
    public long size() {
        return starts[datasets.size()];
    }

    @Override
    public T get(long index) throws Exception {
        int source = sourceOf(index);
        return datasets.get(source).get(index - starts[source]);
    }

    /** Asks each dataset once, so that those which fetch in bulk still do. */
    @Override
    public List<T> get(long[] indices) throws Exception {
        int[] sources = new int[indices.length];
        int[] firsts = new int[datasets.size() + 1];
        for (int i = 0; i < indices.length; i++) {
            sources[i] = sourceOf(indices[i]);
            firsts[sources[i] + 1]++;
        }
        for (int source = 0; source < datasets.size(); source++) {
            firsts[source + 1] += firsts[source];
        }
        int[] next = firsts.clone();
        int[] places = new int[indices.length];
        long[] bySource = new long[indices.length];
        for (int i = 0; i < indices.length; i++) {
            places[i] = next[sources[i]]++;
            bySource[places[i]] = indices[i] - starts[sources[i]];
        }
        List<List<T>> fetched = new ArrayList<>();
        for (int source = 0; source < datasets.size(); source++) {
            if (firsts[source] < firsts[source + 1]) {
                fetched.add(fetch(source, Arrays.copyOfRange(bySource, firsts[source], firsts[source + 1])));
            }
        }
        // Tables that differ are left to collation, which blames single rows.
        if (!fetched.isEmpty()
                && fetched.get(0) instanceof Rows first
                && fetched.stream()
                        .allMatch(rows ->
                                rows instanceof Rows table && table.schema().equals(first.schema()))) {
            return Chunks.typed(((Rows) Chunks.joinValues(fetched)).select(places));
        }
        List<T> all = fetched.stream().flatMap(List::stream).toList();
        return Arrays.stream(places).mapToObj(all::get).toList();
    }

    private List<T> fetch(int source, long[] indices) throws Exception {
        try {
            return Datasets.checkCount(datasets.get(source).get(indices), indices);
        } catch (Datasets.RowFailure e) {
            throw new Datasets.RowFailure(starts[source] + e.index, requireNonNull(e.getCause()));
        }
    }

    @Override
    public Sampler order(OptionalLong seed) {
        return mix(seed, (source, own) -> datasets.get(source).order(own));
    }

    /** Returns the order of some of a dataset's rows. A mix keeps its weights among those. */
    public static Sampler orderWithin(Dataset<?> dataset, IndexSet rows, OptionalLong seed) {
        if (!(dataset instanceof MixedDataset<?> mixed)) {
            return seed.isPresent() ? Sampler.subset(rows, seed.getAsLong()) : Sampler.subset(rows);
        }
        return mixed.mix(seed, (source, own) -> {
            long start = mixed.starts[source];
            IndexSet part = rows.intersection(IndexSet.range(start, mixed.starts[source + 1]));
            return orderWithin(
                    mixed.datasets.get(source), IndexSet.of(part.stream().map(row -> row - start)), own);
        });
    }

    private Sampler mix(OptionalLong seed, BiFunction<Integer, OptionalLong, Sampler> orderOf) {
        return new MixedSampler(
                mixture,
                IntStream.range(0, datasets.size())
                        .mapToObj(i -> orderOf.apply(
                                i, seed.isPresent() ? OptionalLong.of(Seeds.mix(seed.getAsLong(), i)) : seed))
                        .toList(),
                starts);
    }

    @Override
    public String identity() {
        return datasets.stream().map(Dataset::identity).toList().toString();
    }

    @Override
    public String contentVersion() {
        return datasets.stream().map(Dataset::contentVersion).toList().toString();
    }

    private int sourceOf(long index) {
        int source = 0;
        while (index >= starts[source + 1]) {
            source++;
        }
        return source;
    }
}
