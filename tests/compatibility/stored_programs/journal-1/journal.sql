BEGIN TRANSACTION;
CREATE TABLE entries (
        household TEXT NOT NULL,
        run TEXT NOT NULL,
        step BIGINT NOT NULL,
        at DOUBLE PRECISION NOT NULL,
        kind TEXT NOT NULL,
        data TEXT NOT NULL,
        input TEXT,
        output TEXT,
        PRIMARY KEY (household, run, step)
    );
INSERT INTO "entries" VALUES('default','refunds',1,1767603600.0,'run','{"status":"pending","graph":"refunds","shape":{"review":{"after":[],"role":null,"optional":false,"aliases":[],"ends_as":null}},"budget":{"steps":1000,"tokens":200000,"money":"1","seconds":3600.0}}','null',NULL);
INSERT INTO "entries" VALUES('default','refunds',2,1767603600.0,'run','{"status":"running","worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','refunds',3,1767603600.0,'task','{"task":"review","status":"executing","begins":1,"worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','refunds',4,1767603600.0,'call','{"task":"review","tool":"look_up","key":"look_up/4e1e78c9c8acfa27e3c85105106cb440/1","status":"success","steps":1,"seconds":0.0,"parent":"review","worked":0.0}','{"name":"small","turns":0}','"small"');
INSERT INTO "entries" VALUES('default','refunds',5,1767603600.0,'question','{"task":"review","key":"ask/e2bf556d09c3fff1a329063407670fde/1","question":"925cc579","expires":1767690000.0,"code":null,"parent":"review","worked":0.0}','{"text":"Refund?","options":["yes","no"],"context":"small"}',NULL);
INSERT INTO "entries" VALUES('default','refunds',6,1767603600.0,'call','{"task":"review","tool":"look_up","key":"look_up/9350ebaf8d6072a69850adcf296fb10d/1","status":"success","steps":1,"seconds":0.0,"parent":"review","worked":0.0}','{"name":"big","turns":50}','"big"');
INSERT INTO "entries" VALUES('default','refunds',7,1767603600.0,'task','{"task":"review","status":"blocked","questions":["925cc579"],"seconds":0.0,"worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','refunds',8,1767603600.0,'run','{"status":"waiting","worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','refunds',9,1767603600.0,'answer','{"question":"925cc579","status":"answered","by":"person"}',NULL,'"yes"');
INSERT INTO "entries" VALUES('default','race',1,1767603600.0,'run','{"status":"pending","graph":"race","shape":{"ship":{"after":[],"role":null,"optional":false,"aliases":[],"ends_as":null}},"budget":{"steps":1000,"tokens":200000,"money":"1","seconds":3600.0}}','null',NULL);
INSERT INTO "entries" VALUES('default','race',2,1767603600.0,'run','{"status":"running","worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','race',3,1767603600.0,'task','{"task":"ship","status":"executing","begins":1,"worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','race',4,1767603600.0,'call','{"task":"ship","tool":"look_up","key":"look_up/59b349aa9480405d5f9ca94cd68ebed9/1","status":"success","steps":1,"seconds":0.0,"parent":"ship","worked":0.0}','{"name":"fast","turns":0}','"fast"');
INSERT INTO "entries" VALUES('default','race',5,1767603600.0,'intent','{"task":"ship","tool":"send","key":"send/5c86c355ecaeff32423ef5c1b9544af6/1","steps":1,"effect":"mutate_external","source":"tests.compatibility.paused_programs.send:send","parent":"ship","worked":0.0}','{"what":"fast"}',NULL);
INSERT INTO "entries" VALUES('default','race',6,1767603600.0,'call','{"task":"ship","tool":"send","key":"send/5c86c355ecaeff32423ef5c1b9544af6/1","status":"success","steps":0,"seconds":0.0,"effect":"mutate_external","source":"tests.compatibility.paused_programs.send:send","parent":"ship","worked":0.0}','{"what":"fast"}','"fast"');
INSERT INTO "entries" VALUES('default','race',7,1767603600.0,'question','{"task":"ship","key":"ask/45e80428e93aeca92704bd329c80d5c0/1","question":"27137a3e","expires":1767690000.0,"code":null,"parent":"ship","worked":0.0}','{"text":"Collected?","options":[],"context":null}',NULL);
INSERT INTO "entries" VALUES('default','race',8,1767603600.0,'call','{"task":"ship","tool":"look_up","key":"look_up/f65f0eac2bfd5a18cb9ced5365459efd/1","status":"success","steps":1,"seconds":0.0,"parent":"ship","worked":0.0}','{"name":"slow","turns":50}','"slow"');
INSERT INTO "entries" VALUES('default','race',9,1767603600.0,'task','{"task":"ship","status":"blocked","questions":["27137a3e"],"seconds":0.0,"worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','race',10,1767603600.0,'run','{"status":"waiting","worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','billing',1,1767603600.0,'run','{"status":"pending","graph":"billing","shape":{"bill":{"after":[],"role":null,"optional":false,"aliases":[],"ends_as":null},"add_postage":{"after":[],"role":null,"optional":false,"aliases":[],"ends_as":null}},"budget":{"steps":1000,"tokens":200000,"money":"1","seconds":3600.0}}','null',NULL);
INSERT INTO "entries" VALUES('default','billing',2,1767603600.0,'run','{"status":"running","worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','billing',3,1767603600.0,'task','{"task":"bill","status":"executing","begins":1,"worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','billing',4,1767603600.0,'task','{"task":"add_postage","status":"executing","begins":1,"worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','billing',5,1767603600.0,'intent','{"task":"bill","tool":"send","key":"send/ac4a1b10d68d995dc91a843a3cab794f/1","steps":1,"effect":"mutate_external","source":"tests.compatibility.paused_programs.send:send","parent":"bill","worked":0.0}','{"what":"invoice 100"}',NULL);
INSERT INTO "entries" VALUES('default','billing',6,1767603600.0,'call','{"task":"bill","tool":"send","key":"send/ac4a1b10d68d995dc91a843a3cab794f/1","status":"success","steps":0,"seconds":0.0,"effect":"mutate_external","source":"tests.compatibility.paused_programs.send:send","parent":"bill","worked":0.0}','{"what":"invoice 100"}','"invoice 100"');
INSERT INTO "entries" VALUES('default','billing',7,1767603600.0,'question','{"task":"bill","key":"ask/17d3d19a7479f1bf52b490179e45ca40/1","question":"d8bb221f","expires":1767690000.0,"code":null,"parent":"bill","worked":0.0}','{"text":"Paid?","options":[],"context":null}',NULL);
INSERT INTO "entries" VALUES('default','billing',8,1767603600.0,'task','{"task":"bill","status":"blocked","questions":["d8bb221f"],"seconds":0.0,"worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','billing',9,1767603600.0,'call','{"task":"add_postage","tool":"look_up","key":"look_up/bd1a56737af248d71ea28f09c5104106/1","status":"success","steps":1,"seconds":0.0,"parent":"add_postage","worked":0.0}','{"name":"postage","turns":50}','"postage"');
INSERT INTO "entries" VALUES('default','billing',10,1767603600.0,'state','{"task":"add_postage","key":"state/67eb8b5fda023c8d348df3461e24a0c0/1","fields":["total"],"parent":"add_postage","worked":0.0}',NULL,'{"total":5}');
INSERT INTO "entries" VALUES('default','billing',11,1767603600.0,'task','{"task":"add_postage","status":"success","seconds":0.0,"worked":0.0}',NULL,'null');
INSERT INTO "entries" VALUES('default','billing',12,1767603600.0,'run','{"status":"waiting","worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','crashed',1,1767603600.0,'run','{"status":"pending","graph":"crashed","shape":{"notify":{"after":[],"role":null,"optional":false,"aliases":[],"ends_as":null}},"budget":{"steps":1000,"tokens":200000,"money":"1","seconds":3600.0}}','null',NULL);
INSERT INTO "entries" VALUES('default','crashed',2,1767603600.0,'run','{"status":"running","worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','crashed',3,1767603600.0,'task','{"task":"notify","status":"executing","begins":1,"worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','crashed',4,1767603600.0,'call','{"task":"notify","tool":"look_up","key":"look_up/07064b93f3b21d645dede43237a49925/1","status":"success","steps":1,"seconds":0.0,"parent":"notify","worked":0.0}','{"name":"b","turns":0}','"b"');
INSERT INTO "entries" VALUES('default','crashed',5,1767603600.0,'intent','{"task":"notify","tool":"send","key":"send/8e99c7ec10d0e1f66482a99796d2b302/1","steps":1,"effect":"mutate_external","source":"tests.compatibility.paused_programs.send:send","parent":"notify","worked":0.0}','{"what":"b"}',NULL);
INSERT INTO "entries" VALUES('default','crashed',6,1767603600.0,'call','{"task":"notify","tool":"send","key":"send/8e99c7ec10d0e1f66482a99796d2b302/1","status":"success","steps":0,"seconds":0.0,"effect":"mutate_external","source":"tests.compatibility.paused_programs.send:send","parent":"notify","worked":0.0}','{"what":"b"}','"b"');
INSERT INTO "entries" VALUES('default','crashed',7,1767603600.0,'intent','{"task":"notify","tool":"send","key":"send/16ffba58495e4207bbed2e8d0775f3eb/1","steps":1,"effect":"mutate_external","source":"tests.compatibility.paused_programs.send:send","parent":"notify","worked":0.0}','{"what":"b again"}',NULL);
INSERT INTO "entries" VALUES('default','crashed',8,1767603600.0,'call','{"task":"notify","tool":"send","key":"send/16ffba58495e4207bbed2e8d0775f3eb/1","status":"success","steps":0,"seconds":0.0,"effect":"mutate_external","source":"tests.compatibility.paused_programs.send:send","parent":"notify","worked":0.0}','{"what":"b again"}','"b again"');
INSERT INTO "entries" VALUES('default','crashed',9,1767603600.0,'call','{"task":"notify","tool":"look_up","key":"look_up/91c42ad871fcf561318cf241b7b871a5/1","status":"success","steps":1,"seconds":0.0,"parent":"notify","worked":0.0}','{"name":"c","turns":4}','"c"');
INSERT INTO "entries" VALUES('default','crashed',10,1767603600.0,'intent','{"task":"notify","tool":"send","key":"send/9b8790eb8e1bfe59e7d85520cc5cedfc/1","steps":1,"effect":"mutate_external","source":"tests.compatibility.paused_programs.send:send","parent":"notify","worked":0.0}','{"what":"c"}',NULL);
INSERT INTO "entries" VALUES('default','crashed',11,1767603600.0,'call','{"task":"notify","tool":"send","key":"send/9b8790eb8e1bfe59e7d85520cc5cedfc/1","status":"success","steps":0,"seconds":0.0,"effect":"mutate_external","source":"tests.compatibility.paused_programs.send:send","parent":"notify","worked":0.0}','{"what":"c"}','"c"');
INSERT INTO "entries" VALUES('default','crashed',12,1767603600.0,'intent','{"task":"notify","tool":"send","key":"send/6ae019f189bd4bc84e468113923c1b82/1","steps":1,"effect":"mutate_external","source":"tests.compatibility.paused_programs.send:send","parent":"notify","worked":0.0}','{"what":"c again"}',NULL);
INSERT INTO "entries" VALUES('default','approvals',1,1767603600.0,'run','{"status":"pending","graph":"approvals","shape":{"pay_both":{"after":[],"role":null,"optional":false,"aliases":[],"ends_as":null}},"budget":{"steps":1000,"tokens":200000,"money":"1","seconds":3600.0}}','null',NULL);
INSERT INTO "entries" VALUES('default','approvals',2,1767603600.0,'run','{"status":"running","worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','approvals',3,1767603600.0,'task','{"task":"pay_both","status":"executing","begins":1,"worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','approvals',4,1767603600.0,'question','{"task":"pay_both","key":"ask/0f432b9a70bcdfbf0a54df5cbe8f8df6/1","question":"8aa80304","expires":1767690000.0,"code":null,"parent":"pay_both","worked":0.0}','{"text":"Whom?","options":[],"context":null}',NULL);
INSERT INTO "entries" VALUES('default','approvals',5,1767603600.0,'task','{"task":"pay_both","status":"blocked","questions":["8aa80304"],"seconds":0.0,"worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','approvals',6,1767603600.0,'run','{"status":"waiting","worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','approvals',7,1767603600.0,'answer','{"question":"8aa80304","status":"answered","by":"person"}',NULL,'"yes"');
INSERT INTO "entries" VALUES('default','approvals',8,1767603600.0,'run','{"status":"running","worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','approvals',9,1767603600.0,'task','{"task":"pay_both","status":"executing","begins":1,"worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','approvals',10,1767603600.0,'intent','{"task":"pay_both","tool":"send","key":"send/7e58e83757731c0e747c34e51b96244f/1","steps":1,"effect":"mutate_external","source":"tests.compatibility.paused_programs.send:send","parent":"pay_both","worked":0.0}','{"what":"yes"}',NULL);
INSERT INTO "entries" VALUES('default','approvals',11,1767603600.0,'call','{"task":"pay_both","tool":"send","key":"send/7e58e83757731c0e747c34e51b96244f/1","status":"success","steps":0,"seconds":0.0,"effect":"mutate_external","source":"tests.compatibility.paused_programs.send:send","parent":"pay_both","worked":0.0}','{"what":"yes"}','"yes"');
INSERT INTO "entries" VALUES('default','approvals',12,1767603600.0,'question','{"task":"pay_both","key":"pay/610d1e99ae98a52a10830cee5c92ae50/1/approval/0","question":"3923b78e","expires":1767690000.0,"code":"approval","parent":"pay_both","worked":0.0}','{"text":"Run pay? It cannot be undone.","options":["yes","no"],"context":{"tool":"pay","arguments":{"what":"small"}}}',NULL);
INSERT INTO "entries" VALUES('default','approvals',13,1767603600.0,'question','{"task":"pay_both","key":"pay/18c9b25a4b4d29ec945495e3b052ec9d/1/approval/0","question":"474f0ccd","expires":1767690000.0,"code":"approval","parent":"pay_both","worked":0.0}','{"text":"Run pay? It cannot be undone.","options":["yes","no"],"context":{"tool":"pay","arguments":{"what":"big"}}}',NULL);
INSERT INTO "entries" VALUES('default','approvals',14,1767603600.0,'task','{"task":"pay_both","status":"blocked","questions":["3923b78e","474f0ccd"],"seconds":0.0,"worked":0.0}',NULL,NULL);
INSERT INTO "entries" VALUES('default','approvals',15,1767603600.0,'run','{"status":"waiting","worked":0.0}',NULL,NULL);
CREATE TABLE formats (name TEXT PRIMARY KEY, version INTEGER NOT NULL);
INSERT INTO "formats" VALUES('journal',1);
CREATE TABLE large_values (
        household TEXT NOT NULL,
        run TEXT NOT NULL,
        hash TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (household, run, hash)
    );
CREATE TABLE runs (
        household TEXT NOT NULL,
        id TEXT NOT NULL,
        number BIGINT NOT NULL,
        graph TEXT NOT NULL,
        step BIGINT NOT NULL,
        summary TEXT NOT NULL,
        PRIMARY KEY (household, id)
    );
INSERT INTO "runs" VALUES('default','refunds',1,'refunds',8,'{"id":"refunds","graph":"refunds","status":"waiting","input":null,"created_at":"2026-01-05T09:00:00Z","updated_at":"2026-01-05T09:00:00Z","step":8,"state_version":0,"tasks":[{"name":"review","state":"blocked","after":[],"role":null,"optional":false,"attempts":1,"error":null}],"gaps":[],"error":null,"questions":[{"id":"925cc579","task":"review","text":"Refund?","options":["yes","no"],"context":"small","code":null,"asked_at":"2026-01-05T09:00:00Z","expires_at":"2026-01-06T09:00:00Z"}],"budget":{"steps":1000,"tokens":200000,"money":"1","seconds":3600.0},"spend":{"steps":2,"tokens":0,"money":"0","seconds":0.0},"driven":false,"wake_at":"2026-01-06T09:00:00Z"}');
INSERT INTO "runs" VALUES('default','race',2,'race',10,'{"id":"race","graph":"race","status":"waiting","input":null,"created_at":"2026-01-05T09:00:00Z","updated_at":"2026-01-05T09:00:00Z","step":10,"state_version":0,"tasks":[{"name":"ship","state":"blocked","after":[],"role":null,"optional":false,"attempts":1,"error":null}],"gaps":[],"error":null,"questions":[{"id":"27137a3e","task":"ship","text":"Collected?","options":[],"context":null,"code":null,"asked_at":"2026-01-05T09:00:00Z","expires_at":"2026-01-06T09:00:00Z"}],"budget":{"steps":1000,"tokens":200000,"money":"1","seconds":3600.0},"spend":{"steps":3,"tokens":0,"money":"0","seconds":0.0},"driven":false,"wake_at":"2026-01-06T09:00:00Z"}');
INSERT INTO "runs" VALUES('default','billing',3,'billing',12,'{"id":"billing","graph":"billing","status":"waiting","input":null,"created_at":"2026-01-05T09:00:00Z","updated_at":"2026-01-05T09:00:00Z","step":12,"state_version":1,"tasks":[{"name":"bill","state":"blocked","after":[],"role":null,"optional":false,"attempts":1,"error":null},{"name":"add_postage","state":"success","after":[],"role":null,"optional":false,"attempts":1,"error":null}],"gaps":[],"error":null,"questions":[{"id":"d8bb221f","task":"bill","text":"Paid?","options":[],"context":null,"code":null,"asked_at":"2026-01-05T09:00:00Z","expires_at":"2026-01-06T09:00:00Z"}],"budget":{"steps":1000,"tokens":200000,"money":"1","seconds":3600.0},"spend":{"steps":2,"tokens":0,"money":"0","seconds":0.0},"driven":false,"wake_at":"2026-01-06T09:00:00Z"}');
INSERT INTO "runs" VALUES('default','crashed',4,'crashed',2,'{"id":"crashed","graph":"crashed","status":"running","input":null,"created_at":"2026-01-05T09:00:00Z","updated_at":"2026-01-05T09:00:00Z","step":2,"state_version":0,"tasks":[{"name":"notify","state":"pending","after":[],"role":null,"optional":false,"attempts":0,"error":null}],"gaps":[],"error":null,"questions":[],"budget":{"steps":1000,"tokens":200000,"money":"1","seconds":3600.0},"spend":{"steps":0,"tokens":0,"money":"0","seconds":0.0},"driven":false,"wake_at":null}');
INSERT INTO "runs" VALUES('default','approvals',5,'approvals',15,'{"id":"approvals","graph":"approvals","status":"waiting","input":null,"created_at":"2026-01-05T09:00:00Z","updated_at":"2026-01-05T09:00:00Z","step":15,"state_version":0,"tasks":[{"name":"pay_both","state":"blocked","after":[],"role":null,"optional":false,"attempts":2,"error":null}],"gaps":[],"error":null,"questions":[{"id":"3923b78e","task":"pay_both","text":"Run pay? It cannot be undone.","options":["yes","no"],"context":{"tool":"pay","arguments":{"what":"small"}},"code":"approval","asked_at":"2026-01-05T09:00:00Z","expires_at":"2026-01-06T09:00:00Z"},{"id":"474f0ccd","task":"pay_both","text":"Run pay? It cannot be undone.","options":["yes","no"],"context":{"tool":"pay","arguments":{"what":"big"}},"code":"approval","asked_at":"2026-01-05T09:00:00Z","expires_at":"2026-01-06T09:00:00Z"}],"budget":{"steps":1000,"tokens":200000,"money":"1","seconds":3600.0},"spend":{"steps":1,"tokens":0,"money":"0","seconds":0.0},"driven":false,"wake_at":"2026-01-06T09:00:00Z"}');
CREATE TABLE spending (
        household TEXT NOT NULL,
        day BIGINT NOT NULL,
        run TEXT NOT NULL,
        steps BIGINT NOT NULL,
        tokens BIGINT NOT NULL,
        money TEXT NOT NULL,
        seconds DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (household, day, run)
    );
INSERT INTO "spending" VALUES('default',20458,'refunds',2,0,'0',0.0);
INSERT INTO "spending" VALUES('default',20458,'race',3,0,'0',0.0);
INSERT INTO "spending" VALUES('default',20458,'billing',2,0,'0',0.0);
INSERT INTO "spending" VALUES('default',20458,'crashed',0,0,'0',0.0);
INSERT INTO "spending" VALUES('default',20458,'approvals',1,0,'0',0.0);
CREATE INDEX runs_by_age ON runs (household, number);
COMMIT;
