package dev.millrace.cli;

import dev.millrace.testkit.LocalBroker;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "broker", description = "Runs a throwaway one-node Kafka broker on 127.0.0.1, until it is stopped.")
public final class BrokerCommand implements Callable<Integer> {
    private static final int PARTITIONS = 4;

    @Mixin
    Output output = new Output();

    @Option(
            names = "--port",
            paramLabel = "N",
            description = "The port, or 0 for a free one. Default: ${DEFAULT-VALUE}.")
    int port = 9092;

    @Option(
            names = "--topic",
            split = ",",
            paramLabel = "NAME",
            description = "Create this topic, with four partitions.")
    Set<String> topics = new LinkedHashSet<>();

    @Override
    public Integer call() throws InterruptedException {
        if (port < 0 || port > 65_535) {
            throw new IllegalArgumentException("--port must be from 0 to 65535, got " + port);
        }
        try (LocalBroker broker = startUntilExit(port)) {
            topics.forEach(topic -> broker.createTopic(topic, PARTITIONS));
            output.result(
                    Map.of("bootstrap", broker.bootstrap()),
                    "Kafka is ready at " + broker.bootstrap() + ". Ctrl-C stops it and deletes its data.");
            new CountDownLatch(1).await();
        }
        return 0;
    }

    /** Starts a broker whose data is deleted on Ctrl-C as well. */
    public static LocalBroker startUntilExit(int port) {
        LocalBroker broker = LocalBroker.start(port, Map.of());
        Runtime.getRuntime().addShutdownHook(new Thread(broker::close));
        return broker;
    }
}
