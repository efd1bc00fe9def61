package dev.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Journal;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Loaders;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.spi.Block;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.SplitSource;
import dev.millrace.streams.StreamSource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;

/** The promises that every step with memory and every joined source keeps, as checks on a small loader. */
final class Resuming {
    private Resuming() {}

    /** Tables as splits, in blocks so small that steps are saved in the middle of each. */
    static StreamSource<Row> inSmallBlocks(List<Rows> tables) {
        return StreamSource.of(new SplitSource<Row>() {
            @Override
            public List<SplitInfo> splits() {
                return IntStream.range(0, tables.size())
                        .mapToObj(i ->
                                SplitInfo.named("" + i).withRows(tables.get(i).size()))
                        .toList();
            }

            @Override
            public SplitReader<Row> open(SplitInfo split, long from, long to) {
                Rows table = tables.get(Integer.parseInt(split.name()));
                int[] next = {(int) from};
                return () -> {
                    int first = next[0];
                    next[0] = Math.min(table.size(), first + 3);
                    return first == next[0] ? null : Block.of(first, table.subList(first, next[0]));
                };
            }
        });
    }

    static DataLoader quick(LoaderBuilder<?> loader) {
        return loader.parallelism(3).prefetch(4).actorSystem(Pipelines.SYSTEM).build();
    }

    /** Each row with all its values. */
    static List<String> rowsOf(Batch batch) {
        return IntStream.range(0, batch.size())
                .mapToObj(row -> batch.schema().names().stream()
                                .sorted()
                                .map(name -> batch.column(name).get(row))
                                .map(value ->
                                        String.valueOf(value instanceof Tensor tensor ? tensor.toNested() : value))
                                .collect(Collectors.joining(" "))
                        + (batch.origins().isReplayed(row) ? " again" : ""))
                .toList();
    }

    static List<String> drain(LoaderBuilder<?> loader) {
        return drain(quick(loader).open());
    }

    static List<String> drain(Run opened) {
        List<String> rows = new ArrayList<>();
        try (Run run = opened) {
            run.forEach(batch -> rows.addAll(rowsOf(batch)));
        }
        return rows;
    }

    /** Takes some batches, adds their rows to a list, and returns the state after them as it would be stored. */
    static LoaderState take(Run opened, int batches, List<String> rows) {
        try (Run run = opened) {
            Iterator<Batch> loop = run.iterator();
            LoaderState state = run.state();
            for (int i = 0; i < batches && loop.hasNext(); i++) {
                Batch batch = loop.next();
                rows.addAll(rowsOf(batch));
                state = batch.stateAfter();
            }
            return LoaderState.fromJson(state.toJson());
        }
    }

    /** After every batch, and again one batch later, a resumed run gives the rest: in order, or for a topic as a set. */
    static void checkEveryBatch(DataLoader loader, boolean inOrder) {
        List<String> all = new ArrayList<>();
        Map<String, Integer> states = new LinkedHashMap<>();
        try (Run run = loader.open()) {
            for (Batch batch : run) {
                all.addAll(rowsOf(batch));
                states.put(batch.stateAfter().toJson(), all.size());
            }
        }
        assertThat(states).hasSizeGreaterThan(3);
        states.forEach((json, done) -> {
            List<String> rest = new ArrayList<>();
            LoaderState later = take(loader.open(LoaderState.fromJson(json)), 1, rest);
            rest.addAll(drain(loader.open(later)));
            List<String> expected = all.subList(done, all.size());
            assertThat(inOrder ? rest : sorted(rest)).as(json).isEqualTo(inOrder ? expected : sorted(expected));
        });
    }

    /** Each number of ranks but the last takes some steps. Returns the rows of all. */
    static List<String> throughWorlds(DataLoader loader, int steps, int... worlds) {
        List<String> rows = new ArrayList<>();
        List<LoaderState> states = List.of();
        for (int i = 0; i < worlds.length; i++) {
            List<LoaderState> from = states;
            int world = worlds[i];
            int batches = i == worlds.length - 1 ? Integer.MAX_VALUE : steps;
            states = IntStream.range(0, world)
                    .mapToObj(rank -> Loaders.forRank(loader, new Topology(rank, world), Stage.TRAIN))
                    .map(own -> take(from.isEmpty() ? own.open() : own.open(from), batches, rows))
                    .toList();
        }
        return rows;
    }

    static void checkOtherWorldSizes(DataLoader loader) {
        List<String> all = sorted(drain(loader.open()));
        assertThat(sorted(throughWorlds(loader, 1, 2, 3, 1, 2))).isEqualTo(all);
        assertThat(sorted(throughWorlds(loader, 2, 1, 2, 3))).isEqualTo(all);
    }

    /** The journal gives every step again: alone, and from each checkpoint. */
    static void checkJournal(DataLoader loader, Path folder) {
        List<List<String>> steps = new ArrayList<>();
        try (Checkpoints checkpoints = Checkpoints.open(folder, new Checkpoints.Retention(1000, 1 << 20));
                Run run = checkpoints.resume(loader)) {
            for (Batch batch : run) {
                steps.add(rowsOf(batch));
                if (checkpoints.step(List.of(batch)) % 3 == 2) {
                    checkpoints.save(Map.of());
                }
            }
        }
        Journal journal = Journal.in(folder);
        for (int step = 1; step <= steps.size(); step++) {
            assertThat(rowsOf(journal.batches(loader, step).get(0)))
                    .as("step " + step)
                    .isEqualTo(steps.get(step - 1));
        }
        assertThat(Checkpoints.list(folder))
                .isNotEmpty()
                .map(Checkpoint::open)
                .allSatisfy(from -> assertThat(drain(journal.replay(loader, from, steps.size())))
                        .isEqualTo(steps.stream()
                                .skip(from.step())
                                .flatMap(List::stream)
                                .toList()));
    }

    static void checkAll(LoaderBuilder<?> builder, boolean inOrder, Path folder) {
        DataLoader loader = quick(builder);
        checkEveryBatch(loader, inOrder);
        checkOtherWorldSizes(loader);
        checkJournal(loader, folder.resolve("journal"));
    }

    static List<String> sorted(List<String> rows) {
        return rows.stream().sorted().toList();
    }

    static Path write(Path file, Stream<String> lines) {
        try {
            Files.createDirectories(file.getParent());
            return Files.write(file, lines.toList());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Makes a topic with a partition for each list of JSON objects. */
    static String topic(List<List<String>> partitions) {
        String topic = Topics.create(partitions.size(), 0);
        append(topic, partitions);
        return topic;
    }

    static void append(String topic, List<List<String>> partitions) {
        try (var producer = Topics.BROKER.producer(Map.of())) {
            for (int partition = 0; partition < partitions.size(); partition++) {
                for (String json : partitions.get(partition)) {
                    var unused = producer.send(new ProducerRecord<>(topic, partition, null, json.getBytes(UTF_8)));
                }
            }
        }
    }

    static StreamSource<Map<String, Object>> untilEnd(String topic) {
        return KafkaSource.topic(Topics.BROKER.bootstrap(), topic).untilEnd().json();
    }
}
