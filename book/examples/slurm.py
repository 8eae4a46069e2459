from dask_jobqueue import SLURMCluster

import mdnb

job = {"cores": 1, "job_cpu": 4, "memory": "32GB", "job_extra_directives": ["--gres=gpu:1"]}
with SLURMCluster(walltime="04:00:00", **job) as cluster:  # the default is 30 minutes
    cluster.scale(jobs=8)
    cluster.wait_for_workers(1)  # however long the queue is
    table = mdnb.evaluate("dav2-l", "md3k", scheduler=cluster.scheduler_address)
