BEGIN TRANSACTION;
CREATE TABLE formats (name TEXT PRIMARY KEY, version INTEGER NOT NULL);
INSERT INTO "formats" VALUES('household',1);
CREATE TABLE memory (
        household TEXT NOT NULL,
        shelf TEXT NOT NULL,
        key TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (household, shelf, key)
    );
INSERT INTO "memory" VALUES('killed','lock','shop','{"doing":"run.doing_run","process":12969}');
INSERT INTO "memory" VALUES('killed','cycle','current','{"last_order":"order-14","proposal":null,"previous":null}');
INSERT INTO "memory" VALUES('killed','orders','order-14','{"id":"order-14","placed_at":"2026-02-18T12:00:00Z","total":"24.36","status":"delivered","lines":[{"name":"LEITE UHT AUCHAN MEIO GORDO 1L","quantity":"6","measure":"un","price":"0.86","pid":"9646934","category":"alimentação/produtos-lácteos/leites/leite-uht","url":"/pt/alimentacao/produtos-lacteos/leites/leite-uht/leite-uht-auchan-meio-gordo-1l/9646934.html","image":null},{"name":"OVOS AUCHAN AR LIVRE CLASSE M 12UN","quantity":"2","measure":"un","price":"3.39","pid":"9570030","category":"alimentação/produtos-lácteos/ovos/ovos-galinhas-criadas-ao-ar-livre","url":"/pt/alimentacao/produtos-lacteos/ovos/ovos-galinhas-criadas-ao-ar-livre/ovos-auchan-ar-livre-classe-m-12un/9570030.html","image":null},{"name":"ATUM POSTA EM AZEITE MAR DE DENTRO 120(78)G","quantity":"4","measure":"un","price":"1.59","pid":"9066827","category":"alimentação/mercearia/conservas/atum","url":"/pt/alimentacao/mercearia/conservas/atum/atum-posta-em-azeite-mar-de-dentro-120-78-g/9066827.html","image":null},{"name":"SACO DE ENTREGA","quantity":"1","measure":"un","price":"0.07","pid":"3029532","category":"","url":"/pt/saco-de-entrega/3029532.html","image":null}]}');
INSERT INTO "memory" VALUES('killed','claims','9066827','{"product":{"pid":"9066827","name":"ATUM POSTA EM AZEITE MAR DE DENTRO 120(78)G","brand":null,"category":"alimentação/mercearia/conservas/atum","url":"/pt/alimentacao/mercearia/conservas/atum/atum-posta-em-azeite-mar-de-dentro-120-78-g/9066827.html","image":null,"price":"1.59","list_price":null,"unit_price":null,"unit_price_basis":null,"weighed":false,"step":null,"labels":[],"promotion":null,"available":false},"theirs":"0","left":"0","writing":null,"denied":null,"chosen":null,"listed":null,"moved_at":null,"note":""}');
INSERT INTO "memory" VALUES('killed','claims','9646934','{"product":{"pid":"9646934","name":"LEITE UHT AUCHAN MEIO GORDO 1L","brand":"AUCHAN","category":"alimentação/produtos-lácteos/leites/leite-uht","url":"/pt/alimentacao/produtos-lacteos/leites/leite-uht/leite-uht-auchan-meio-gordo-1l/9646934.html","image":null,"price":"0.86","list_price":null,"unit_price":"0.86","unit_price_basis":"l","weighed":false,"step":null,"labels":["Produto Nacional"],"promotion":null,"available":true},"theirs":"2","left":"2","writing":"6","denied":null,"chosen":null,"listed":null,"moved_at":null,"note":""}');
COMMIT;
