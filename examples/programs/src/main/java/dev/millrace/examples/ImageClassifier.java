package dev.millrace.examples;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.engine.Engine;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.Blocks;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.convolutional.Conv2d;
import ai.djl.nn.core.Linear;
import ai.djl.nn.pooling.Pool;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.EasyTrain;
import ai.djl.training.Trainer;
import ai.djl.training.evaluator.Accuracy;
import ai.djl.training.listener.TrainingListener;
import ai.djl.training.loss.Loss;
import ai.djl.translate.NoopTranslator;
import ai.djl.translate.TranslateException;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.gpu.DjlDataset;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.sampling.Splits;
import dev.millrace.vision.ImageFolder;
import dev.millrace.vision.ImagePipeline;
import dev.millrace.vision.Images;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import javax.imageio.ImageIO;

/** From a folder of class folders to a small convolutional network, its validation accuracy, and predictions for other files. */
public final class ImageClassifier {
    private static final int SIDE = 32;
    private static final int EPOCHS = 12;

    private ImageClassifier() {}

    /** Arguments: a folder of class folders, and images to name. With none, it draws stripes and tells their direction. */
    public static void main(String[] args) throws IOException, TranslateException {
        if (args.length > 0) {
            System.out.println(run(
                    Path.of(args[0]),
                    EPOCHS,
                    Stream.of(args).skip(1).map(Path::of).toList()));
            return;
        }
        Path folder = Files.createTempDirectory("stripes");
        Random random = new Random(1);
        for (int i = 0; i < 60; i++) {
            drawStripes(folder.resolve("classes/across/" + i + ".png"), true, random);
            drawStripes(folder.resolve("classes/down/" + i + ".png"), false, random);
        }
        List<Path> unlabelled = List.of(
                drawStripes(folder.resolve("a.png"), false, random),
                drawStripes(folder.resolve("b.png"), true, random));
        Engine.getInstance().setRandomSeed(1);
        System.out.println(run(folder.resolve("classes"), EPOCHS, unlabelled));
    }

    public record Result(double accuracy, List<String> predicted) {}

    public static Result run(Path folder, int epochs, List<Path> unlabelled) throws IOException, TranslateException {
        var images = ImageFolder.of(folder);
        long[] labels = images.labels();
        var parts = Splits.stratified(images.size(), row -> labels[(int) row], 42, 0.8, 0.2);

        var varied = ImagePipeline.of(
                Images.randomResizedCrop(SIDE).scale(0.5, 1), Images.randomHorizontalFlip(0.5), Images.toTensor());
        var plain = ImagePipeline.of(Images.resize(SIDE), Images.centerCrop(SIDE), Images.toTensor());
        var training = DataLoader.from(images)
                .only(parts.get(0))
                .augment(42, varied)
                .shuffle(42)
                .build();
        var validation = DataLoader.from(images).only(parts.get(1)).map(plain).build();
        var others = DataLoader.from(Dataset.of(unlabelled)).map(plain).build();

        try (Model model = Model.newInstance("cnn")) {
            model.setBlock(network(images.classes().size()));
            double accuracy = train(model, epochs, training, validation);
            return new Result(accuracy, predict(model, others, images.classes()));
        }
    }

    private static SequentialBlock network(int classes) {
        SequentialBlock network = new SequentialBlock();
        for (int filters : new int[] {16, 32}) {
            network.add(Conv2d.builder()
                            .setFilters(filters)
                            .setKernelShape(new Shape(3, 3))
                            .build())
                    .add(Activation::relu)
                    .add(Pool.maxPool2dBlock(new Shape(2, 2)));
        }
        return network.add(Blocks.batchFlattenBlock())
                .add(Linear.builder().setUnits(classes).build());
    }

    private static double train(Model model, int epochs, DataLoader training, DataLoader validation)
            throws IOException, TranslateException {
        var config = new DefaultTrainingConfig(Loss.softmaxCrossEntropyLoss())
                .optDevices(new Device[] {model.getNDManager().getDevice()})
                .addEvaluator(new Accuracy())
                .addTrainingListeners(TrainingListener.Defaults.basic());
        try (Trainer trainer = model.newTrainer(config)) {
            trainer.initialize(new Shape(1, 3, SIDE, SIDE));
            EasyTrain.fit(
                    trainer,
                    epochs,
                    DjlDataset.of(training).data("image").labels("label"),
                    DjlDataset.of(validation).data("image").labels("label"));
            return trainer.getTrainingResult().getValidateEvaluation("Accuracy");
        }
    }

    private static List<String> predict(Model model, DataLoader files, List<String> classes) throws TranslateException {
        List<String> predicted = new ArrayList<>();
        try (var predictor = model.newPredictor(new NoopTranslator());
                var batches = DeviceBatches.open(files, model.getNDManager())) {
            for (DeviceBatch batch : batches) {
                for (long label : predictor
                        .predict(batch.get(List.of("image")))
                        .head()
                        .argMax(1)
                        .toLongArray()) {
                    predicted.add(classes.get((int) label));
                }
            }
        }
        return predicted;
    }

    private static Path drawStripes(Path file, boolean across, Random random) throws IOException {
        BufferedImage image = new BufferedImage(48, 40, BufferedImage.TYPE_INT_RGB);
        int period = 3 + random.nextInt(4);
        for (int y = 0; y < image.getHeight(); y++) {
            for (int x = 0; x < image.getWidth(); x++) {
                image.setRGB(x, y, 0x010101 * ((across ? y : x) / period % 2 * 150 + random.nextInt(100)));
            }
        }
        Files.createDirectories(file.getParent());
        ImageIO.write(image, "png", file.toFile());
        return file;
    }
}
