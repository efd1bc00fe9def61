package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import ai.djl.engine.Engine;
import dev.millrace.examples.ImageClassifier;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImageClassifierTest {
    private final Random random = new Random(1);

    @TempDir
    Path folder;

    /** Noisy stripes, across or down. */
    private Path stripes(String name, boolean across) throws IOException {
        BufferedImage image = new BufferedImage(48, 40, BufferedImage.TYPE_INT_RGB);
        int period = 3 + random.nextInt(4);
        for (int y = 0; y < 40; y++) {
            for (int x = 0; x < 48; x++) {
                image.setRGB(x, y, 0x010101 * ((across ? y : x) / period % 2 * 150 + random.nextInt(100)));
            }
        }
        Path file = folder.resolve(name);
        Files.createDirectories(file.getParent());
        ImageIO.write(image, "png", file.toFile());
        return file;
    }

    @Test
    void aFolder_becomesANetworkThatNamesNewImages() throws Exception {
        for (int i = 0; i < 60; i++) {
            stripes("classes/across/" + i + ".png", true);
            stripes("classes/down/" + i + ".png", false);
        }
        Engine.getInstance().setRandomSeed(1);

        var result = ImageClassifier.run(
                folder.resolve("classes"), 12, List.of(stripes("a.png", false), stripes("b.png", true)));

        assertThat(result.accuracy()).isGreaterThan(0.95);
        assertThat(result.predicted()).containsExactly("down", "across");
    }
}
