package dev.millrace.bench;

import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.dataset.ArrayDataset;
import ai.djl.translate.TranslateException;
import dev.millrace.examples.FashionMnist;
import dev.millrace.rows.Rows;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/** {@link FashionMnist}, beside the same model fed by DJL's own datasets. */
public final class FashionBench {
    private FashionBench() {}

    public static Map<String, Double> run(Path folder) {
        Map<String, Double> figures = new LinkedHashMap<>();
        try (NDManager manager = NDManager.newBaseManager(Device.cpu())) {
            ArrayDataset training = arrays(FashionMnist.read(folder, "train"), manager);
            ArrayDataset test = arrays(FashionMnist.read(folder, "t10k"), manager);
            add(figures, "djl-array-dataset", FashionMnist.fit(training, test));
            add(
                    figures,
                    "djl-random-access-dataset",
                    FashionMnist.fit(new RowByRow(training.size(), FashionMnist.BATCH_SIZE, training::get), test));
            add(figures, "millrace", FashionMnist.run(folder));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read Fashion-MNIST; name its folder with --data: " + e, e);
        } catch (TranslateException e) {
            throw new IllegalStateException(e);
        }
        return figures;
    }

    private static void add(Map<String, Double> figures, String name, FashionMnist.Result result) {
        figures.put(name + " accuracy", result.accuracy());
        figures.put(name + " epoch seconds", result.epochSeconds());
    }

    /** Its images are converted once, before any timing. */
    private static ArrayDataset arrays(Rows rows, NDManager manager) {
        Shape shape = new Shape(rows.size(), 1, FashionMnist.SIDE, FashionMnist.SIDE);
        return new ArrayDataset.Builder()
                .setData(manager.create(rows.column("image").toFloatArray(), shape)
                        .divi(255f))
                .optLabels(manager.create(rows.column("label").toLongArray()))
                .setSampling(FashionMnist.BATCH_SIZE, true)
                .build();
    }
}
