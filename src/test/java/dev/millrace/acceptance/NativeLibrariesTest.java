package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import ai.djl.Model;
import dev.millrace.files.FileSource;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.xgboost.Matrices;
import dev.millrace.xgboost.Matrix;
import dev.millrace.xgboost.MatrixColumns;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The native libraries have C++ runtimes of their own, which must not mix whichever is loaded first. */
class NativeLibrariesTest {
    private static final String PARQUET = "streams/files/src/test/resources/dev/millrace/files/pandas.parquet";

    public static void main(String[] args) throws Exception {
        for (String library : List.of(args).subList(1, args.length)) {
            boolean works = switch (library) {
                case "xgboost" -> matrixRows() == 20;
                case "snappy" -> !FileSource.of(Path.of(args[0])).build().load().isEmpty();
                case "opencv" -> decodedWidth() == 5;
                default -> moduleWeights() > 0;
            };
            System.out.print(works + " ");
        }
    }

    private static long matrixRows() throws Exception {
        var points = DataLoader.from(Dataset.byRow(20, Models.Point::of)).build();
        try (Matrix matrix =
                Matrices.from(points, MatrixColumns.predicting("label")).quantile()) {
            return matrix.rowNum();
        }
    }

    private static int decodedWidth() throws IOException {
        ByteArrayOutputStream png = new ByteArrayOutputStream();
        ImageIO.write(new BufferedImage(5, 3, BufferedImage.TYPE_INT_RGB), "png", png);
        return dev.millrace.vision.Sample.of(png.toByteArray()).pixels().width();
    }

    private static int moduleWeights() {
        try (Model model = OnlineTrainerTest.torchScript()) {
            return Models.weights(model).length;
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"xgboost snappy opencv pytorch", "pytorch opencv snappy xgboost"})
    void inAnyOrder_allWork(String order) throws Exception {
        Object[] command = Stream.concat(
                        Stream.of(getClass().getName(), Launcher.ROOT.resolve(PARQUET)),
                        Stream.of(order.split(" ", -1)))
                .toArray();

        assertThat(Launcher.run(Launcher.java(command)).out()).isEqualTo("true ".repeat(4));
    }
}
