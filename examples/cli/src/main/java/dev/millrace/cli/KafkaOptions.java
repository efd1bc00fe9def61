package dev.millrace.cli;

import dev.millrace.kafka.Envelope;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.kafka.SchemaRegistry;
import dev.millrace.kafka.TopicWriter;
import dev.millrace.rows.Schema;
import dev.millrace.streams.StreamSource;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How to read a SOURCE of the form {@code kafka://HOST:PORT/TOPIC}. */
final class KafkaOptions {
    // As Confluent's clients name them.
    private static final String BASIC_AUTH = "basic.auth.user.info";
    private static final String BEARER_TOKEN = "bearer.auth.token";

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

    @Option(
            names = "--registry",
            paramLabel = "ADDRESS",
            description =
                    "Read Avro, Protobuf or JSON by this schema registry. Put basic.auth.user.info or bearer.auth.token in --kafka-properties.")
    @Nullable
    String registry;

    @Option(
            names = "--avro",
            paramLabel = "FILE",
            description = "The Avro schema of bare values, or with --registry the one to read all as.")
    @Nullable
    Path avro;

    @Option(
            names = "--protobuf",
            paramLabel = "MESSAGE",
            description =
                    "The type of Protobuf values: a message of --descriptor-set, or else a generated class on the class path.")
    @Nullable
    String protobuf;

    @Option(
            names = "--descriptor-set",
            paramLabel = "FILE",
            description = "What protoc --include_imports --descriptor_set_out wrote.")
    @Nullable
    Path descriptorSet;

    @Option(
            names = "--unwrap",
            paramLabel = "ENVELOPE",
            description = "Take rows out of an envelope: connect or debezium.")
    @Nullable
    Envelope envelope;

    /** Whether any option says how a topic's values are written. */
    boolean namesAFormat() {
        return binary
                || bytes
                || Stream.of(registry, avro, protobuf, descriptorSet, envelope).anyMatch(Objects::nonNull);
    }

    static boolean isKafka(String location) {
        return location.startsWith("kafka:");
    }

    StreamSource<?> source(String location, Schema types, Consumer<KafkaSource.Builder> settings) {
        Matcher url = parse(location);
        if (Collections.frequency(List.of(binary, bytes, protobuf != null, avro != null || registry != null), true) > 1
                || (descriptorSet != null && protobuf == null)) {
            throw new IllegalArgumentException(
                    "Give one of --binary, --bytes, --protobuf, --avro and --registry. Only --avro goes with --registry, and --descriptor-set needs --protobuf");
        }
        if (binary && types.size() == 0) {
            throw new IllegalArgumentException("--binary needs a --column-type for each column, in order");
        }
        String[] topics = url.group(2).split(",", -1);
        KafkaSource.Builder source = KafkaSource.topic(url.group(1), topics[0], topics);
        clientProperties().forEach(source::property);
        settings.accept(source);
        Optional.ofNullable(envelope).ifPresent(source::unwrap);
        return binary ? source.binary(types) : bytes ? source.bytes() : maps(source);
    }

    private StreamSource<?> maps(KafkaSource.Builder source) {
        try {
            if (protobuf != null) {
                return descriptorSet != null
                        ? source.protobuf(descriptorSet, protobuf)
                        : source.protobuf(Class.forName(protobuf));
            }
            if (avro != null) {
                return registry == null
                        ? source.avro(Files.readString(avro))
                        : source.avro(Files.readString(avro), registryAt(registry));
            }
            return registry != null ? source.fromRegistry(registryAt(registry)) : source.json();
        } catch (ClassNotFoundException e) {
            throw new IllegalArgumentException(
                    "There is no class " + protobuf + "; if it is a message's name, give --descriptor-set too", e);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read " + avro + ": " + e, e);
        }
    }

    private SchemaRegistry registryAt(String address) {
        Properties secrets = loadedProperties();
        String[] user = secrets.getProperty(BASIC_AUTH, "").split(":", 2);
        SchemaRegistry plain = SchemaRegistry.at(address);
        return user.length == 2
                ? plain.basicAuth(user[0], user[1])
                : secrets.containsKey(BEARER_TOKEN)
                        ? plain.bearerToken(() -> secrets.getProperty(BEARER_TOKEN))
                        : plain;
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
        Properties loaded = loadedProperties();
        return loaded.stringPropertyNames().stream()
                .filter(name -> !name.equals(BASIC_AUTH) && !name.equals(BEARER_TOKEN))
                .collect(Collectors.toMap(name -> name, loaded::getProperty));
    }

    private Properties loadedProperties() {
        Properties loaded = new Properties();
        if (properties != null) {
            try (Reader in = Files.newBufferedReader(properties)) {
                loaded.load(in);
            } catch (IOException e) {
                throw new UncheckedIOException("Cannot read " + properties + ": " + e, e);
            }
        }
        return loaded;
    }
}
