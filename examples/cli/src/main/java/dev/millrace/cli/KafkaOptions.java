package dev.millrace.cli;

import dev.millrace.kafka.KafkaSource;
import dev.millrace.kafka.TopicWriter;
import dev.millrace.rows.Schema;
import dev.millrace.streams.StreamSource;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How to read a SOURCE of the form {@code kafka://HOST:PORT/TOPIC}. */
final class KafkaOptions {
    private static final Pattern URL = Pattern.compile("kafka://([^/@]+:\\d+)/([\\w.,-]+)");

    @Option(
            names = "--kafka-properties",
            paramLabel = "FILE",
            description =
                    "Client properties, such as those of TLS and SASL. A file, so that no password is on the command line.")
    @Nullable
    Path properties;

    @Option(
            names = "--binary",
            description = "Kafka values are the --column-type columns in order, little-endian, and not JSON.")
    boolean binary;

    @Option(names = "--bytes", description = "Take each Kafka value as it is, and not as JSON.")
    boolean bytes;

    static boolean isKafka(String location) {
        return location.startsWith("kafka:");
    }

    StreamSource<?> source(String location, Schema types, Consumer<KafkaSource.Builder> settings) {
        Matcher url = parse(location);
        if (binary && types.size() == 0) {
            throw new IllegalArgumentException("--binary needs a --column-type for each column, in order");
        }
        String[] topics = url.group(2).split(",", -1);
        KafkaSource.Builder source = KafkaSource.topic(url.group(1), topics[0], topics);
        clientProperties().forEach(source::property);
        settings.accept(source);
        return binary ? source.binary(types) : bytes ? source.bytes() : source.json();
    }

    /** {@code source} is where the rows come from. */
    TopicWriter writer(String location, String source) {
        Matcher url = parse(location);
        Matcher read = URL.matcher(source);
        if (read.matches()
                && read.group(1).equals(url.group(1))
                && List.of(read.group(2).split(",", -1)).contains(url.group(2))) {
            throw new IllegalArgumentException(
                    "The predictions would be read again as rows; write them to another topic");
        }
        return new TopicWriter(url.group(1), url.group(2), clientProperties());
    }

    private static Matcher parse(String location) {
        Matcher url = URL.matcher(location);
        if (!url.matches()) {
            throw new IllegalArgumentException("A topic is written kafka://HOST:PORT/TOPIC");
        }
        return url;
    }

    private Map<String, String> clientProperties() {
        Properties loaded = new Properties();
        if (properties != null) {
            try (Reader in = Files.newBufferedReader(properties)) {
                loaded.load(in);
            } catch (IOException e) {
                throw new UncheckedIOException("Cannot read " + properties + ": " + e, e);
            }
        }
        return loaded.stringPropertyNames().stream().collect(Collectors.toMap(name -> name, loaded::getProperty));
    }
}
