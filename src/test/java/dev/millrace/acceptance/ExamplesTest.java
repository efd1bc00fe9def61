package dev.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every example runs with no arguments. {@code CommandTest} has the one that needs a download. */
class ExamplesTest {
    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            ContinuedBoosting  ; 20 trees from 4 windows
            Forecaster         ; 299\\d\\d windows: .*loss=0\\.0
            FromFlux           ; (Loss 2\\.\\d+\\s+){4}
            ImageClassifier    ; accuracy=(1\\.0|0\\.9[5-9]\\d*), predicted=\\[down, across]
            LanguageModel      ; \\d{4} packed rows: .*loss=[01]\\.
            LateLabels         ; Labels by impression: \\{0=0, 1=1, 2=1, 3=0}
            LearnFromKafka     ; Step 200: loss 0\\.0\\d+\\s+Committed: \\{0=51200}
            ServeWhileLearning ; new snapshots: Prediction\\[value=true
            TextBuckets        ; Ids of shape \\(\\d+, 15\\)
            """)
    void anExample_makesUpItsDataAndLearnsIt(String name, String expected) throws Exception {
        PrintStream before = System.out;
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        System.setOut(new PrintStream(printed, true, UTF_8));
        try {
            Class.forName("dev.millrace.examples." + name)
                    .getMethod("main", String[].class)
                    .invoke(null, (Object) new String[0]);
        } finally {
            System.setOut(before);
        }

        assertThat(printed.toString(UTF_8)).containsPattern(expected);
    }

    @Test
    void theCommand_runsOneFromItsSource() throws Exception {
        Launcher.Result result = Launcher.run("example", "InsideAkka");

        assertThat(result.exit()).as(result.err()).isZero();
        assertThat(result.out()).contains("Training on 64 readings", "Training on 8 readings");
    }

    @Test
    void theCommand_listsTheSameOnesAsTheManual() throws IOException, InterruptedException {
        Launcher.Result result = Launcher.run("example", "inside-akka");

        assertThat(result.exit()).isEqualTo(2);
        assertThat(result.err().lines().skip(1))
                .hasSize(11)
                .allSatisfy(name -> assertThat(Files.readString(Launcher.ROOT.resolve("docs/examples.md")))
                        .contains("[`" + name + "`]"));
    }
}
