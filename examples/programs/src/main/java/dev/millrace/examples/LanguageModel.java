package dev.millrace.examples;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.DataType;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.nn.transformer.IdEmbedding;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import dev.millrace.files.FileSource;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TrainingProgress;
import dev.millrace.loaders.DataLoader;
import dev.millrace.sampling.MixEnd;
import dev.millrace.sampling.Mixture;
import dev.millrace.streams.StreamSource;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A small model that predicts the next byte. It learns from packed text: mostly the web at first, and later as much from a few books. */
public final class LanguageModel {
    private static final int BYTES = 256;

    private LanguageModel() {}

    /** Arguments: two text files with a document on each line, and a folder for checkpoints. With none, it makes up the text. */
    public static void main(String[] args) throws IOException {
        if (args.length != 0 && args.length != 3) {
            throw new IllegalArgumentException("Give two text files and a folder for checkpoints, or nothing");
        }
        TrainingProgress end;
        if (args.length > 0) {
            end = train(Path.of(args[0]), Path.of(args[1]), Path.of(args[2]), 100_000);
        } else {
            Path folder = Files.createTempDirectory("text");
            Path web = Files.write(
                    folder.resolve("web.txt"),
                    Collections.nCopies(3000, "the quick brown fox jumps over the lazy dog"));
            Path books = Files.write(
                    folder.resolve("books.txt"), Collections.nCopies(50, "Once upon a time there was a mill."));
            end = train(web, books, folder.resolve("saved"), 1000);
        }
        System.out.println(end.rows() + " packed rows: " + end.recent());
    }

    /** The books repeat until the web text ends. Their share rises after so many documents. */
    public static TrainingProgress train(Path webText, Path bookText, Path checkpoints, long documents) {
        var web = FileSource.of(webText).build();
        var books = FileSource.of(bookText).build();
        var mixture =
                Mixture.of(MixEnd.ALL_EXHAUSTED, 9, 1).after(documents, 1, 1).repeating(1);
        var loader = DataLoader.from(StreamSource.mix(List.of(web, books), mixture))
                .map(line -> Map.of("tokens", tokenize(line.getString("text"))))
                .pack("tokens", 128)
                .shuffle(42)
                .batchSize(16)
                .build();

        try (Model model = Model.newInstance("bytes")) {
            model.setBlock(new SequentialBlock()
                    .add(new IdEmbedding.Builder()
                            .setDictionarySize(BYTES)
                            .setEmbeddingSize(32)
                            .build())
                    .add(Linear.builder().setUnits(BYTES).build()));
            var config = new DefaultTrainingConfig(new NextTokenLoss())
                    .optOptimizer(Optimizer.adam()
                            .optLearningRateTracker(Tracker.fixed(0.02f))
                            .build())
                    .optDevices(new Device[] {model.getNDManager().getDevice()});
            try (OnlineTrainer trainer = OnlineTrainer.of(model, config)
                    .inputs("tokens")
                    .labels("tokens", "tokens_segment")
                    .metricWindow(20)
                    .open(checkpoints)) {
                return trainer.train(loader);
            }
        }
    }

    private static long[] tokenize(String text) {
        byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
        return IntStream.range(0, utf8.length)
                .mapToLong(i -> Byte.toUnsignedLong(utf8[i]))
                .toArray();
    }

    /** The cross-entropy of each token that has a next one in its own document. */
    private static final class NextTokenLoss extends Loss {
        NextTokenLoss() {
            super("next token");
        }

        @Override
        public NDArray evaluate(NDList labels, NDList predictions) {
            NDArray next = labels.get(0).get(":, 1:");
            NDArray segment = labels.get(1).get(":, :-1");
            NDArray counts = segment.eq(labels.get(1).get(":, 1:"))
                    .logicalAnd(segment.gt(0))
                    .toType(DataType.FLOAT32, false);
            NDArray logChances = predictions
                    .head()
                    .get(":, :-1")
                    .logSoftmax(2)
                    .gather(next.expandDims(2), 2)
                    .squeeze(2);
            return logChances.mul(counts).sum().neg().div(counts.sum().maximum(1));
        }
    }
}
