package dev.millrace.s3;

import dev.millrace.s3.internal.Address;
import dev.millrace.s3.internal.S3FileSystem;
import dev.millrace.s3.internal.S3Provider;
import dev.millrace.s3.internal.S3Store;
import dev.millrace.s3.internal.UsualClient;
import dev.millrace.spi.ConditionalStore;
import java.nio.file.Path;
import java.util.function.Supplier;
import software.amazon.awssdk.services.s3.S3Client;

/**
 * Files and checkpoints in S3, or in a server that speaks its protocol. Thread-safe.
 *
 * <pre>{@code
 * var clicks = FileSource.of("s3://data/clicks/").build();
 * var checkpoints = Checkpoints.standBy(S3.usual().checkpoints("s3://models/clicks/"));
 * }</pre>
 */
public final class S3 {
    private final Supplier<S3Client> client;
    private final S3FileSystem files;

    private S3(Supplier<S3Client> client) {
        this.client = client;
        files = new S3FileSystem(new S3Provider(), client);
    }

    /** Finds the region, credentials and endpoint as the AWS SDK does, at the first request. */
    public static S3 usual() {
        return new S3(UsualClient::get);
    }

    /** Uses a client of your own, which stays yours to close. */
    public static S3 with(S3Client client) {
        return new S3(() -> client);
    }

    /**
     * Returns an object, folder or glob such as {@code s3://bucket/key}, for {@code FileSource}, {@code TarShards} and {@link
     * java.nio.file.Files}. It is read-only, and stands for the object as it was when first looked at.
     */
    public Path path(String address) {
        return files.getPath(Address.parse(address).toString());
    }

    /** Returns a store for one model's checkpoints, under a prefix that nothing else uses. */
    public ConditionalStore checkpoints(String address) {
        return new S3Store(client, Address.parse(address));
    }
}
