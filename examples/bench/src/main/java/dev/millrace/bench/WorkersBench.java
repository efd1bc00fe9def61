package dev.millrace.bench;

import dev.millrace.cluster.NamedPipeline;
import dev.millrace.cluster.Node;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Tensor;
import dev.millrace.streams.RowFunction;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;

/** Workers in other processes on this machine. The transform waits and does not compute, so that few cores can stand for many. */
public final class WorkersBench {
    private static final int WAIT_MILLIS = 20;
    private static final int LARGE_BYTES = 8 << 20;

    private WorkersBench() {}

    private record Pipeline(String name, int batches, RowFunction<Long, ?> step) implements NamedPipeline {
        @Override
        public String version() {
            return "1";
        }

        @Override
        public DataLoader loader() {
            return DataLoader.from(Dataset.byRow(batches, row -> row))
                    .map(step)
                    .batchSize(1)
                    .build();
        }
    }

    private static final Pipeline WAITING = new Pipeline("waiting", 200, row -> {
        Thread.sleep(WAIT_MILLIS);
        return row;
    });
    private static final Pipeline EMPTY = new Pipeline("empty", 5000, row -> row);
    private static final Pipeline LARGE = new Pipeline("large", 60, row -> Tensor.uint8(new byte[LARGE_BYTES]));

    /** A worker with one slot, which ends with its parent. */
    public static void main(String[] args) throws IOException {
        Node.joining(args[0]).start().serve(List.of(WAITING, EMPTY, LARGE), 1);
        System.out.println();
        System.in.transferTo(OutputStream.nullOutputStream());
        Runtime.getRuntime().halt(0);
    }

    public static Map<String, Double> run() {
        Map<String, Double> figures = new LinkedHashMap<>();
        List<Process> workers = new ArrayList<>();
        try (Node node = Node.first(0).start()) {
            workers.add(start(node));
            double one = WAITING.batches / seconds(node.offload(WAITING));
            figures.put("round trip of an empty batch, ms", 1e3 * seconds(node.offload(EMPTY, 1)) / EMPTY.batches);
            while (workers.size() < 4) {
                workers.add(start(node));
            }
            double four = WAITING.batches / seconds(node.offload(WAITING));
            figures.put("batches/s, waiting, 1 worker", one);
            figures.put("batches/s, waiting, 4 workers", four);
            figures.put("4 workers over 1", four / one);
            figures.put("empty batches/s, 4 workers", EMPTY.batches / seconds(node.offload(EMPTY)));
            figures.put("MB/s, 4 workers", 1e-6 * LARGE.batches * LARGE_BYTES / seconds(node.offload(LARGE, 8)));
        } finally {
            workers.forEach(Process::destroyForcibly);
        }
        return figures;
    }

    /** Returns the median of three epochs, after two that warm up. */
    private static double seconds(DataLoader loader) {
        try (Run run = loader.open()) {
            return DoubleStream.generate(() -> {
                        long start = System.nanoTime();
                        run.forEach(batch -> {});
                        return (System.nanoTime() - start) / 1e9;
                    })
                    .limit(5)
                    .skip(2)
                    .sorted()
                    .toArray()[1];
        }
    }

    private static Process start(Node node) {
        try {
            String java =
                    Path.of(System.getProperty("java.home"), "bin", "java").toString();
            Process worker = new ProcessBuilder(
                            java,
                            "-cp",
                            System.getProperty("java.class.path"),
                            WorkersBench.class.getName(),
                            node.address())
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            var unused = worker.inputReader().readLine();
            return worker;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
