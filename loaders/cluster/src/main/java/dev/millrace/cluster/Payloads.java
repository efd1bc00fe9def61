package dev.millrace.cluster;

import akka.actor.ActorSystem;
import akka.stream.SourceRef;
import akka.stream.StreamRefResolver;
import akka.stream.javadsl.Source;
import akka.stream.javadsl.StreamRefs;
import akka.util.ByteString;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** Sends small payloads within a message, and large ones as a backpressured stream of frames, between which heartbeats pass. */
final class Payloads {
    private static final int FRAME_BYTES = 200_000;
    private static final byte INLINE = 0;
    private static final byte STREAMED = 1;
    private static final byte FAILED = 2;

    private final ActorSystem system;

    Payloads(ActorSystem system) {
        this.system = system;
    }

    static byte[] failure(Throwable cause) {
        return tagged(
                FAILED,
                String.valueOf(cause.getCause() != null ? cause.getCause() : cause)
                        .getBytes(StandardCharsets.UTF_8));
    }

    byte[] pack(byte[] payload) {
        if (payload.length <= FRAME_BYTES) {
            return tagged(INLINE, payload);
        }
        SourceRef<ByteString> frames = Source.range(0, payload.length - 1, FRAME_BYTES)
                .map(at -> ByteString.fromArrayUnsafe(payload, at, Math.min(FRAME_BYTES, payload.length - at)))
                .runWith(StreamRefs.sourceRef(), system);
        return tagged(
                STREAMED,
                StreamRefResolver.get(system).toSerializationFormat(frames).getBytes(StandardCharsets.UTF_8));
    }

    CompletionStage<byte[]> unpack(byte[] message) {
        byte[] content = Arrays.copyOfRange(message, 1, message.length);
        return switch (message[0]) {
            case INLINE -> CompletableFuture.completedFuture(content);
            case STREAMED ->
                StreamRefResolver.get(system)
                        .<ByteString>resolveSourceRef(new String(content, StandardCharsets.UTF_8))
                        .getSource()
                        .runFold(ByteString.emptyByteString(), ByteString::concat, system)
                        .thenApply(ByteString::toArrayUnsafe);
            default ->
                CompletableFuture.failedFuture(new ClusterException(new String(content, StandardCharsets.UTF_8)));
        };
    }

    private static byte[] tagged(byte tag, byte[] content) {
        return ByteBuffer.allocate(1 + content.length).put(tag).put(content).array();
    }
}
