typedef struct {
    float position;
    float speed;
    int life;
} Spark;

// Change a copy with no branch, and store the whole struct back.
kernel void age_sparks(global Spark *sparks, float dt, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    Spark spark = sparks[i];
    int alive = spark.life >= 1;
    spark.position = mad(spark.speed, alive * dt, spark.position);
    spark.life -= alive;
    sparks[i] = spark;
}
