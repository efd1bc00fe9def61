package dev.millrace.cli;

import ai.djl.engine.Engine;
import dev.millrace.testkit.LocalBroker;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "demo",
        description = "Starts a local broker, streams handwritten digits through it, and trains on them.")
final class DemoCommand implements Runnable {
    @Mixin
    Output output = new Output();

    @Override
    public void run() {
        output.err().println("Starting Kafka and PyTorch...");
        CompletableFuture<Engine> engine = CompletableFuture.supplyAsync(Engine::getInstance);
        DigitsDemo.Result result;
        try (LocalBroker broker = BrokerCommand.startUntilExit(0)) {
            output.err()
                    .println("Training on " + engine.join().defaultDevice() + " from a topic at " + broker.bootstrap());
            ProgressLog log = new ProgressLog(output.err());
            result = DigitsDemo.run(
                    broker,
                    (rows, all, loss) -> log.onStep(rows, rows == all, () -> loss, () -> 100 * rows / all + "%"));
        }
        output.result(
                result,
                Output.format(
                        "Trained on %,d of %,d rows produced. Held-out accuracy: %.3f",
                        result.rowsTrained(), result.rowsProduced(), result.accuracy()));
    }
}
