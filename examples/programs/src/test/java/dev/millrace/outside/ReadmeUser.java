package dev.millrace.outside;

import dev.millrace.cli.Classifier;
import dev.millrace.examples.LearnFromKafka;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Runs the README's example against the broker at {@code args[0]}, and fails unless it learns. */
public final class ReadmeUser {
    private static final int STEPS = 150;

    private ReadmeUser() {}

    public static void main(String[] args) throws Exception {
        Map<String, Object> client = Map.of("bootstrap.servers", args[0]);
        try (Admin admin = Admin.create(client);
                var producer = new KafkaProducer<>(client, new StringSerializer(), new StringSerializer())) {
            admin.createTopics(List.of(new NewTopic("clicks", 1, (short) 1)))
                    .all()
                    .get();
            for (int i = 0; i < 256 * STEPS; i++) {
                var unused = producer.send(new ProducerRecord<>(
                        "clicks", "{\"features\":[%d,%d],\"label\":%d}".formatted(i % 2, i % 3, i % 2)));
            }
        }
        List<Float> losses = new ArrayList<>();
        try (Classifier model = new Classifier(2, 2)) {
            LearnFromKafka.run(args[0], model.manager(), (features, labels) -> {
                losses.add(model.learn(features, labels));
                if (losses.size() == STEPS) {
                    throw new CancellationException();
                }
            });
        } catch (CancellationException e) {
            System.out.println("The loss went from " + losses.get(0) + " to " + losses.get(STEPS - 1));
        }
        if (!(losses.get(STEPS - 1) < losses.get(0) / 2)) {
            throw new IllegalStateException("The model did not learn");
        }
    }
}
