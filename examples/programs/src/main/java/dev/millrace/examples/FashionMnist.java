package dev.millrace.examples;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.engine.Engine;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.Blocks;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.EasyTrain;
import ai.djl.training.Trainer;
import ai.djl.training.evaluator.Accuracy;
import ai.djl.training.listener.TrainingListener;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.translate.TranslateException;
import dev.millrace.gpu.DeviceColumn;
import dev.millrace.gpu.DeviceOptions;
import dev.millrace.gpu.DjlDataset;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.zip.GZIPInputStream;

/** Trains a 784-256-10 network on Fashion-MNIST (Zalando Research, MIT licence) through DJL's own training loop. */
public final class FashionMnist {
    public static final int BATCH_SIZE = 64;
    public static final int SIDE = 28;
    private static final int EPOCHS = 3;

    private FashionMnist() {}

    /** The argument is the data's folder, if it is not where Debian puts it. */
    public static void main(String[] args) throws IOException, TranslateException {
        Path folder = Path.of(args.length > 0 ? args[0] : "/usr/share/datasets/fashion-mnist");
        if (!Files.isDirectory(folder)) {
            throw new IllegalArgumentException("There is no folder " + folder
                    + "; install dataset-fashion-mnist, or name the folder with its four files");
        }
        System.out.println(run(folder));
    }

    /** {@code epochSeconds} is the last epoch's training, after the JVM has warmed up. */
    public record Result(double accuracy, double epochSeconds) {}

    /** {@code folder} has the four {@code *-ubyte.gz} files, as Debian's {@code dataset-fashion-mnist} installs them. */
    public static Result run(Path folder) throws IOException, TranslateException {
        var images = DeviceOptions.of(
                DeviceColumn.image("image"), DeviceColumn.of("label").as(ElementType.INT64));
        var loader = DataLoader.from(Dataset.of(read(folder, "train")))
                .shuffle(1)
                .batchSize(BATCH_SIZE)
                .build();
        var test = DataLoader.from(Dataset.of(read(folder, "t10k")))
                .batchSize(1000)
                .build();

        var training = DjlDataset.of(loader).options(images).data("image").labels("label");

        return fit(training, DjlDataset.of(test).options(images).data("image").labels("label"));
    }

    public static Result fit(ai.djl.training.dataset.Dataset training, ai.djl.training.dataset.Dataset test)
            throws IOException, TranslateException {
        Engine.getInstance().setRandomSeed(1);
        try (Model model = Model.newInstance("fashion")) {
            model.setBlock(new SequentialBlock()
                    .add(Blocks.batchFlattenBlock())
                    .add(Linear.builder().setUnits(256).build())
                    .add(Activation::relu)
                    .add(Linear.builder().setUnits(10).build()));
            try (Trainer trainer = model.newTrainer(new DefaultTrainingConfig(Loss.softmaxCrossEntropyLoss())
                    .optOptimizer(Optimizer.adam().build())
                    .optDevices(new Device[] {model.getNDManager().getDevice()})
                    .addEvaluator(new Accuracy())
                    .addTrainingListeners(TrainingListener.Defaults.basic()))) {
                trainer.initialize(new Shape(1, 1, SIDE, SIDE));
                EasyTrain.fit(trainer, EPOCHS - 1, training, null);
                long start = System.nanoTime();
                EasyTrain.fit(trainer, 1, training, null);
                double seconds = (System.nanoTime() - start) / 1e9;
                EasyTrain.evaluateDataset(trainer, test);
                trainer.notifyListeners(listener -> listener.onEpoch(trainer));
                return new Result(trainer.getTrainingResult().getValidateEvaluation("Accuracy"), seconds);
            }
        }
    }

    /** Reads {@code train} or {@code t10k} as the columns {@code image} and {@code label}. */
    public static Rows read(Path folder, String part) throws IOException {
        return Rows.of(Map.of(
                "image",
                idx(folder.resolve(part + "-images-idx3-ubyte.gz"), SIDE, SIDE, 1),
                "label",
                idx(folder.resolve(part + "-labels-idx1-ubyte.gz"))));
    }

    private static Tensor idx(Path file, int... rowShape) throws IOException {
        try (DataInputStream in = new DataInputStream(new GZIPInputStream(Files.newInputStream(file)))) {
            int dimensions = in.readInt() & 0xFF;
            int rows = in.readInt();
            in.skipNBytes((dimensions - 1L) * Integer.BYTES);
            return Tensor.uint8(
                    in.readAllBytes(),
                    ColumnType.dense(ElementType.UINT8, rowShape).stacked(rows));
        }
    }
}
